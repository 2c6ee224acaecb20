"""What Word shows of a DOCX and mammoth does not know: hidden text stays out, and a picture has its crop and width."""

import io
import re
import secrets
import zipfile
from base64 import b64encode
from contextlib import suppress
from typing import Any

from lxml import etree
from PIL import Image

_TEXT_PARTS = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_UNITS_IN_PIXEL, _WHOLE = 9525, 100_000  # English Metric Units, and thousandths of a per cent


class Shown:
    """Give mammoth `package`, and `picture` as its converter. A mark in each picture's alt text ties the two."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._frames: dict[str, tuple[int, list[float]]] = {}
        self.package = io.BytesIO()
        with zipfile.ZipFile(self.package, "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                data = archive.read(name)
                copy.writestr(name, self._prepared(data) if _TEXT_PARTS.fullmatch(name) else data)

    def _prepared(self, part: bytes) -> bytes:
        root = etree.fromstring(part, etree.XMLParser(resolve_entities=False, huge_tree=True))
        for hidden in root.findall(".//{*}r/{*}rPr/{*}vanish"):
            if not {"0", "false", "off"} & set(hidden.attrib.values()):
                for run in hidden.xpath("../.."):
                    del run[:]
        for label in root.iterfind(".//{*}drawing/*/{*}docPr"):
            mark, extent = secrets.token_hex(8), label.xpath("../*[local-name()='extent']/@cx")
            crop = label.xpath("../*/*/*/*[local-name()='blipFill']/*[local-name()='srcRect']")
            cuts = [_share(crop[0].get(side, "0")) for side in "ltrb"] if crop else []
            self._frames[mark] = round(int(extent[0]) / _UNITS_IN_PIXEL) if extent else 0, cuts
            label.set("descr", f"{mark} {label.get('descr', '').strip() or label.get('title', '')}")
        return etree.tostring(root)

    def picture(self, image: Any) -> dict[str, str]:
        """The attributes of an `img`."""
        alt = image.alt_text or ""
        mark, _, rest = alt.partition(" ")
        width, cuts = self._frames.get(mark, (0, []))
        with image.open() as file:
            data = _cropped(file.read(), cuts) if any(cuts) else file.read()
        address = f"data:{image.content_type};base64,{b64encode(data).decode()}"
        return {"src": address, "alt": rest if mark in self._frames else alt, "width": str(width)}


def _share(value: str) -> float:
    """Of a side that is cut away. A negative one is a margin."""
    return max(0.0, float(value[:-1]) / 100 if value.endswith("%") else float(value) / _WHOLE)


def _cropped(data: bytes, cuts: list[float]) -> bytes:
    """Word keeps the whole picture. One that cannot be cut gives no bytes, and so is named and skipped."""
    left, top, right, bottom = cuts
    file = io.BytesIO()
    with (
        suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
        Image.open(io.BytesIO(data)) as whole,
    ):
        width, height = whole.size
        part = whole.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))
        kept = {name: whole.info[name] for name in ("exif", "icc_profile") if name in whole.info}
        part.save(file, "JPEG" if whole.format in ("JPEG", "MPO") else "PNG", quality=95, compress_level=1, **kept)
    return file.getvalue()
