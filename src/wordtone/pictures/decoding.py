"""Opening each format. Headers are read and checked here; pixels are decoded only when they are asked for."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wordtone.errors import PictureError
from wordtone.pictures import iptc, png, tiff, vips
from wordtone.pictures.cicp import Cicp
from wordtone.pictures.formats import Format
from wordtone.pictures.metadata import Metadata
from wordtone.pictures.picture import check_size
from wordtone.pictures.vips import VipsImage


@dataclass(frozen=True)
class Stored:
    """A picture as its file holds it."""

    image: VipsImage
    metadata: Metadata
    profile: bytes | None = None
    cicp: Cicp | None = None
    orientation: int = 1
    bits: int = 16
    """How many of the top bits of 16-bit samples are in use."""
    premultiplied: bool = False
    opaque: bool = False
    """Whether to pass over a channel that would otherwise be taken for alpha."""


def load(path: Path, kind: Format, **options: Any) -> VipsImage:
    """Open a file in libvips, to be read once from top to bottom."""
    import pyvips

    loader = getattr(pyvips.Image, f"{'heif' if kind is Format.AVIF else kind.lower()}load_source")
    image = loader(pyvips.Source.new_from_file(os.fsencode(path)), access="sequential", fail_on="error", **options)
    check_size(image.width, image.height)
    return image


def open_stored(path: Path, kind: Format) -> Stored:
    if kind in (Format.HEIC, Format.AVIF):
        return _open_heif(path, kind)
    image = load(path, kind)
    metadata, opaque = tiff.read_header(path) if kind is Format.TIFF else (_metadata(image), False)
    if all(1 < value < 10_000 for value in (image.xres, image.yres)):  # per millimetre; 1 if the file does not say
        metadata = replace(metadata, dpi=(round(image.xres * 25.4, 1), round(image.yres * 25.4, 1)))
    profile, orientation = vips.field(image, "icc-profile-data"), vips.field(image, "orientation", 1)
    stored = Stored(image, metadata, profile, orientation=orientation, opaque=opaque)
    if kind is Format.PNG:
        return _with_png_chunks(stored, path)
    if kind is not Format.TIFF:
        _check_still(kind, vips.field(image, "n-pages", 1))
    return stored


def _metadata(image: VipsImage) -> Metadata:
    return Metadata(
        exif=vips.field(image, "exif-data"),
        xmp=vips.field(image, "xmp-data"),
        iptc=iptc.from_photoshop(vips.field(image, "iptc-data", b"")),
        subsampled=vips.field(image, "jpeg-chroma-subsample") in ("4:2:0", "4:2:2"),
    )


def _check_still(kind: Format, frames: int) -> None:
    if frames > 1:
        raise PictureError(f"it is an animated {kind} of {frames} frames: export one frame, or a video")


def _with_png_chunks(stored: Stored, path: Path) -> Stored:
    """Add what libvips passes over."""
    chunks = png.read_chunks(path)
    _check_still(Format.PNG, chunks.frames)
    metadata = replace(chunks.metadata, dpi=stored.metadata.dpi)
    return replace(stored, metadata=metadata, cicp=chunks.cicp, orientation=metadata.orientation())


def _open_heif(path: Path, kind: Format) -> Stored:
    """libheif applies the container's rotation, and the one in EXIF only repeats it.

    pillow-heif reads both containers but decodes only HEVC, while libvips decodes only AV1 and hides the code points.
    """
    import pillow_heif

    file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    if len(file) > 1:
        raise PictureError(f"it holds {len(file)} pictures: export them one to a file")
    check_size(*file.size)
    info = file.info
    nclx = info.get("nclx_profile")
    return Stored(
        load(path, kind) if kind is Format.AVIF else vips.wrap(np.atleast_3d(np.asarray(file))),
        Metadata(exif=info.get("exif"), xmp=info.get("xmp"), subsampled=info.get("chroma") == 420),
        info.get("icc_profile"),
        Cicp(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        bits=info["bit_depth"],
        premultiplied=file.premultiplied_alpha,
    )
