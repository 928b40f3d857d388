"""What the records of a file are matched against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from aam.arrays import Floats, Ints
from annotate.images.boxes import Box
from annotate.labels import Labels


@dataclass(frozen=True, eq=False)
class Known:
    """The landmarks and images that `read_labels` matches a file's names against."""

    landmarks: Sequence[str] = ()
    """If empty, the files set them."""
    images: Sequence[str] = ()
    size: Ints | Sequence[tuple[int, int]] | None = None
    """(I, 2) width and height; 0 where unknown."""
    mm_per_pixel: Floats | None = None
    """(I,), NaN where unknown."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """Further names of images: the name of a copy, and the name in `images`."""
    raters: Sequence[str] = ()
    """Spellings to keep."""
    new_images: bool = True
    """A name that matches no image is added after the known ones; else its record is a misfit."""
    labels: Labels | None = None
    """What is known to lie on the images, against which a file's points are checked."""
    boxes: Mapping[str, Box] | None = None
    """A study's boxes by name. Given these, a photograph with several objects gets new ones."""
    shape: Floats | None = None
    """(V, 2) the landmarks' places on the template's picture, NaN where there is none."""
    turned: Mapping[str, int] = field(default_factory=dict)
    """The EXIF orientation of each turned photograph, by its name."""

    @property
    def files(self) -> Mapping[str, str]:
        """The path of each image's file, by its name."""
        return {} if self.labels is None else self.labels.files

    @classmethod
    def of(cls, labels: Labels, *, new_images: bool = True) -> Self:
        """Those of a study's labels."""
        return cls(
            labels.landmarks,
            labels.images,
            labels.size,
            labels.mm_per_pixel,
            copies=labels.copies,
            raters=list(dict.fromkeys(labels.rater.tolist())),
            new_images=new_images,
            labels=labels,
            turned=labels.turned,
        )
