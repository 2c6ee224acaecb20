"""EXIF, rebuilt from the tags that are known to be safe and still true of a regraded picture."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

if TYPE_CHECKING:
    from PIL.Image import Exif

Tags = dict[int, Any]

_DESCRIPTIVE = frozenset(
    {Tag.ImageDescription, Tag.DocumentName, Tag.Artist, Tag.Copyright, Tag.DateTime, Tag.Make, Tag.Model}
    | {Tag.Software, Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit, Tag.Rating, Tag.RatingPercent}
    | {Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject}
)
# Maker notes can hold place names and previews, and their offsets break when they move.
_STALE = {Tag.MakerNote, Tag.ExifImageWidth, Tag.ExifImageHeight, Tag.SubjectLocation, IFD.Interop, Tag.ColorSpace}
_CAPTURE = frozenset(tag for tag in Tag if Tag.ExposureTime <= tag < 0xA500 and not 0x8300 < tag < 0x8820) - _STALE

# What Pillow raises on damaged tags.
_DAMAGE = (SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, AttributeError, OSError, struct.error)


def tags(block: bytes | None, *, keep_gps: bool = True) -> Tags:
    """The tags worth keeping, with the capture and GPS directories as nested dictionaries."""
    return _select(_load(block), keep_gps)


def cleaned(block: bytes | None, *, keep_gps: bool, orientation: int = 1) -> bytes | None:
    """A new block, with no thumbnail, and with `orientation` in place of the old one."""
    return _dump(tags(block, keep_gps=keep_gps) | ({Tag.Orientation: orientation} if orientation != 1 else {}))


def orientation(block: bytes | None) -> int:
    return orientation_of(_load(block))


def orientation_of(exif: "Exif") -> int:
    value = exif.get(Tag.Orientation)
    return int(value) if value in range(1, 9) else 1


def from_pillow(exif: "Exif") -> bytes | None:
    return _dump(_select(exif, keep_gps=True))


def from_tiff(file: BinaryIO) -> bytes | None:
    from PIL.Image import Exif

    file.seek(0)
    header = file.read(16)
    exif = Exif()
    exif.endian = "<" if header.startswith(b"II") else ">"
    exif.bigtiff = b"+" in header[2:4]
    (offset,) = struct.unpack_from(exif.endian + ("8xQ" if exif.bigtiff else "4xI"), header)
    exif.load_from_fp(file, offset)
    return from_pillow(exif)


def _load(block: bytes | None) -> "Exif":
    from PIL.Image import Exif

    exif = Exif()
    with suppress(*_DAMAGE):
        exif.load(block or b"")
    return exif


def _select(exif: "Exif", keep_gps: bool) -> Tags:
    kept = _writable(exif, _DESCRIPTIVE, None)
    for group, wanted in ((IFD.Exif, _CAPTURE), (IFD.GPSInfo, frozenset(range(32) if keep_gps else ()))):
        with suppress(*_DAMAGE):
            if wanted and group in exif and (found := _writable(exif.get_ifd(group), wanted, group)):
                kept[group] = found
    return kept


def _writable(directory: Mapping[int, Any], wanted: frozenset[int], group: int | None) -> Tags:
    """Cameras write tags of the wrong type. Each is tried alone, so that a bad one does not take the rest with it."""
    kept = {}
    for tag in wanted.intersection(directory):
        with suppress(*_DAMAGE):
            value = directory[tag]
            # Pillow reads text as Latin-1 and writes it as ASCII, so UTF-8 survives only as bytes.
            value = value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
            _dump({tag: value} if group is None else {group: {tag: value}})
            kept[int(tag)] = value
    return kept


def _dump(kept: Tags) -> bytes | None:
    from PIL.Image import Exif

    exif = Exif()
    exif.update(kept)
    return exif.tobytes() if kept else None
