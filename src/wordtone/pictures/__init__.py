"""Pictures in and out: orientation, colour profile, depth, alpha and metadata."""

from wordtone.pictures.formats import READABLE_SUFFIXES, WRITABLE_SUFFIXES, is_picture_name
from wordtone.pictures.metadata import Metadata
from wordtone.pictures.picture import MAX_PIXELS, Picture, Pixels, as_depth
from wordtone.pictures.previews import preview
from wordtone.pictures.profiles import from_srgb, to_srgb
from wordtone.pictures.reading import read
from wordtone.pictures.sources import Source, as_picture, like_source
from wordtone.pictures.writing import check_writable, write

__all__ = [
    "MAX_PIXELS",
    "READABLE_SUFFIXES",
    "WRITABLE_SUFFIXES",
    "Metadata",
    "Picture",
    "Pixels",
    "Source",
    "as_depth",
    "as_picture",
    "check_writable",
    "from_srgb",
    "is_picture_name",
    "like_source",
    "preview",
    "read",
    "to_srgb",
    "write",
]
