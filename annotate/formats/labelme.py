"""LabelMe's JSON, a file for each image: shapes of the type `point`, labelled as landmarks."""

from annotate.formats.parsing.contents import Contents, declared_size
from annotate.formats.parsing.drawn_points import DrawnPoint, specimens_of
from annotate.formats.parsing.json_values import keyword, member
from annotate.formats.parsing.source import Source


def recognises(source: Source) -> bool:
    content = source.json if source.is_json else None
    return isinstance(content, dict) and {"shapes", "imagePath"} <= content.keys()


def read(source: Source) -> Contents:
    path, content = source.path, source.json
    drawn, notes = [], []
    for number, shape in enumerate(member(path, "", content, "shapes", list), 1):
        points = member(path, f"shape {number}", shape, "points", list)
        if keyword(shape, "shape_type") in ("point", "points"):
            group = "" if shape.get("group_id") is None else str(shape["group_id"])
            drawn += [DrawnPoint(str(shape.get("label") or ""), xy, group) for xy in points]
        else:
            notes = ["Shapes that are not points, such as boxes and polygons, are not read."]
    image = source.options.image or member(path, "", content, "imagePath", str) or source.image
    size = declared_size(content.get("imageWidth"), content.get("imageHeight"))
    records = specimens_of(path, "", drawn, image=image, size=size)
    return Contents(
        records, notes, origin="corner", exif="applied", several_objects=True, names_vary=True
    )
