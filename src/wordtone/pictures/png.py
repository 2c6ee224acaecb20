"""The PNG chunks that libvips passes over: animation, code points, and metadata in text or after the pixels."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from wordtone.pictures import iptc
from wordtone.pictures.cicp import Cicp
from wordtone.pictures.metadata import Metadata

_TEXT_AS_IPTC = {"Title": iptc.TITLE, "Author": iptc.CREATOR, "Description": iptc.CAPTION, "Copyright": iptc.COPYRIGHT}
_HEADER_BYTES = 33  # the signature and IHDR


class Chunks(NamedTuple):
    frames: int
    cicp: Cicp | None
    metadata: Metadata


def read_chunks(path: Path) -> Chunks:
    from PIL import PngImagePlugin

    frames, cicp = 1, None
    with path.open("rb") as file:
        file.seek(8)
        stream = PngImagePlugin.PngStream(file)
        while len(head := file.read(8)) == 8 and (name := head[4:]) != b"IEND":
            start, length = file.tell(), int.from_bytes(head[:4])
            if name == b"acTL":
                frames = int.from_bytes(file.read(4))
            elif name == b"cICP":
                cicp = Cicp(*file.read(2))
            elif name in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
                with suppress(ValueError, SyntaxError):  # text that is too large or damaged
                    stream.call(name, start, length)
            file.seek(start + length + 4)
    info = stream.im_info
    records = _raw_profile(info, "iptc") or _raw_profile(info, "8bim") or b""
    texts = [(dataset, str(info[key]).encode()) for key, dataset in _TEXT_AS_IPTC.items() if key in info]
    metadata = Metadata(
        exif=info.get("exif") or _raw_profile(info, "exif") or _raw_profile(info, "APP1"),
        xmp=info.get("xmp") or _raw_profile(info, "xmp"),
        iptc=iptc.from_photoshop(records) or records or (iptc.join([iptc.UTF8, *texts]) if texts else None),
    )
    return Chunks(frames, cicp, metadata)


def save_with_xmp(data: bytes, packet: bytes, path: Path) -> None:
    """Write an encoded PNG with the packet in an iTXt chunk ahead of its pixels, where readers look for it."""
    from PIL import PngImagePlugin

    with path.open("wb") as file:
        file.write(data[:_HEADER_BYTES])
        PngImagePlugin.putchunk(file, b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0", packet)
        file.write(memoryview(data)[_HEADER_BYTES:])


def _raw_profile(info: dict[Any, Any], name: str) -> bytes | None:
    """ImageMagick and ExifTool store a block as text: a blank line, its name, its length, and then hexadecimal."""
    try:
        return bytes.fromhex(info[f"Raw profile type {name}"].split("\n", 3)[3])
    except (LookupError, ValueError):
        return None
