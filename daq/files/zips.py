"""Reaching into zips, and zips in zips, by paths such as `Z24ems1.zip/01C14.zip`."""

import shutil
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

Place = Path | zipfile.Path
MAX_NESTING = 3
MAX_MEMBER_BYTES = 16 * 2**30
MAX_EXPANSION = 200
_ALWAYS_SAFE_BYTES = 2**26


def check_expansion(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    packed, sizes = sum(each.compress_size for each in members), [each.file_size for each in members]
    if sum(sizes) > max(_ALWAYS_SAFE_BYTES, MAX_EXPANSION * packed) or max(sizes, default=0) > MAX_MEMBER_BYTES:
        raise ValueError(
            f"It unpacks to over {MAX_EXPANSION} times its size, or holds "
            f"a file of over {MAX_MEMBER_BYTES // 2**30} GiB. "
            "If you trust it, unpack it yourself."
        )


def on_disk(place: Place, stack: ExitStack) -> Path:
    """The file itself, or a copy that lasts as long as `stack`."""
    if isinstance(place, Path):
        return place
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))) / "member"
    with place.open("rb") as packed, copy.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    return copy


def enter(place: Place, stack: ExitStack) -> zipfile.Path:
    archive = stack.enter_context(zipfile.ZipFile(on_disk(place, stack)))
    check_expansion(archive)
    return zipfile.Path(archive)


def locate(path: Path, stack: ExitStack) -> Place:
    """Follows a path through any zips on its way."""
    base = next(each for each in (path, *path.parents) if each.exists())
    place, parts = base, path.relative_to(base).parts
    if sum(part.lower().endswith(".zip") for part in (base.name, *parts)) > MAX_NESTING:
        raise ValueError(f"It lies more than {MAX_NESTING} zips deep. Unpack the outer ones.")
    for part in parts:
        place = (enter(place, stack) if place.is_file() else place) / part
    return place
