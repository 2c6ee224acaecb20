"""Grey, CMYK, Lab and table-profiled pictures as RGB in a space that a matrix describes."""

from wordtone.errors import PictureError
from wordtone.pictures import icc, vips
from wordtone.pictures.profiles import display_p3
from wordtone.pictures.vips import VipsImage


def to_rgb(image: VipsImage, profile: bytes | None) -> tuple[VipsImage, bytes | None]:
    """RGB or RGBA of the same depth, and its matrix profile if it has one.

    As in a viewer, a profile that is damaged or made for another colour model is ignored.
    """
    if image.interpretation in ("lab", "labs", "labq"):
        image, profile = image.colourspace("rgb16" if image.interpretation == "labs" else "srgb"), None
    if image.format not in ("uchar", "ushort", "float"):
        raise PictureError(
            "its samples are not unsigned integers of up to 16 bits, or 32-bit floats: export it with 8 or 16 bits"
        )

    model, bands = ("CMYK", 4) if image.interpretation == "cmyk" else ("GRAY", 1) if image.bands < 3 else ("RGB", 3)
    if icc.colour_model(profile) != model:
        profile = None
    if image.bands > bands + 1:
        image = image[: bands + 1]
    if model == "RGB" and not (profile and icc.has_table(profile)):
        return image, profile if profile and icc.parse(profile) else None

    colour, profile = _convert(image[:bands], model, profile)
    return (colour.bandjoin(image[bands]) if image.bands > bands else colour), profile


def _convert(colour: VipsImage, model: str, profile: bytes | None) -> tuple[VipsImage, bytes | None]:
    import pyvips

    deep = colour.format == "ushort"
    if profile and colour.format != "float":
        tagged = colour.copy()
        tagged.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        wide = model == "RGB"
        converted = tagged.icc_transform(
            "p3" if wide else "srgb", embedded=True, intent="perceptual", depth=16 if deep else 8
        )
        return converted, display_p3() if wide else None
    if model == "GRAY":
        colour = colour.bandjoin([colour, colour])
    elif model == "CMYK":
        white = vips.white_level(colour)
        paper = white - colour
        colour = (paper[:3] * paper[3] / white + (0.5 if white > 1 else 0)).cast(colour.format)
    return colour.copy(interpretation="rgb16" if deep else "srgb"), None
