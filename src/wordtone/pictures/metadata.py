"""What a file says about its picture."""

from dataclasses import dataclass, replace

from wordtone.pictures import exif, iptc


@dataclass(frozen=True)
class Metadata:
    """The blocks as they were read, location included. Nothing is written out but through `for_output`."""

    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    srgb_profile: bytes | None = None
    """The file's profile if it was one for sRGB, so that a tagged picture stays tagged."""
    dpi: tuple[float, float] = (72, 72)
    subsampled: bool = False
    """Whether the file held colour at reduced resolution, so that a JPEG gains nothing from holding it in full."""

    def orientation(self) -> int:
        return exif.orientation(self.exif)

    def for_output(self, *, keep_gps: bool, holds_iptc: bool, orientation: int = 1) -> "Metadata":
        """Without thumbnails, the old orientation and, unless `keep_gps`, location.

        For a format that holds no IPTC, those records move into XMP.
        """
        records = iptc.cleaned(self.iptc, keep_gps=keep_gps)
        packet = None
        if self.xmp or records:
            from wordtone.pictures import xmp  # loads an XML parser

            packet = xmp.cleaned(self.xmp, keep_gps=keep_gps)
            if records and not holds_iptc:
                packet, records = xmp.with_iptc(packet, records), None
        block = (
            exif.cleaned(self.exif, keep_gps=keep_gps, orientation=orientation)
            if self.exif or orientation != 1
            else None
        )
        return replace(self, exif=block, xmp=packet, iptc=records)
