"""A simulated study of insect wings, drawn by `draw.py`. No person labelled it."""

from pathlib import Path

from aam.errors import TruemarkError
from aam.files import write_file
from aam.outputs import STUDY_FILE
from annotate.study.header import is_study
from annotate.study.view import open_study

STUDY = Path(__file__).with_name("study")
_ID_IN_0_1 = "3c7af2c754c7aeb1"


def copy_sample(folder: Path) -> Path:
    """A copy to work in. One that is already there is kept, with whatever was added to it."""
    if is_study(folder) and open_study(folder).id in (open_study(STUDY).id, _ID_IN_0_1):
        return folder
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TruemarkError(f"{folder} is in use; name a new or an empty folder for the sample.")
    # Not copytree, which would carry over the permissions of a read-only installation.
    for source in sorted(STUDY.rglob("*"), key=lambda path: path.name == STUDY_FILE):
        if source.is_file():
            target = folder / source.relative_to(STUDY)
            target.parent.mkdir(parents=True, exist_ok=True)
            write_file(target, source.read_bytes())
    return folder
