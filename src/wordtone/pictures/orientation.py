"""The eight EXIF orientations."""

from wordtone.pictures import vips
from wordtone.pictures.picture import Pixels


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Stored pixels as a viewer shows them. An orientation outside 2..8 means no change."""
    if orientation not in range(2, 9):
        return pixels
    import pyvips

    with vips.released(vips.wrap(pixels)) as image:
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
        return vips.render(image.autorot())


def as_stored(pixels: Pixels, orientation: int) -> Pixels:
    """The inverse of `upright`. Only the two quarter turns are not their own inverses."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))
