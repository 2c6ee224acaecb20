"""Video frames to RGB and back: the matrix, the range, and HDR."""

from fractions import Fraction
from functools import lru_cache
from itertools import count

import numpy as np
from av import VideoFrame
from av.filter import Graph
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from wordtone.pictures.cicp import Cicp, to_display
from wordtone.pictures.picture import Pixels, as_depth
from wordtone.pictures.profiles import to_srgb

# Code points of ITU-T H.273.
BT709, _UNSPECIFIED, _BT601 = 1, 2, 6
_RGB_MATRIX = 0

# swscale's default darkens 8-bit video by a level. These flags make a round trip exact, colour planes included.
_EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP
_HALD_LEVEL = 8


class Converter:
    """Converts the frames of one clip to sRGB pixels of one size, and those pixels to frames for an encoder.

    `matrix`, `range`, `primaries` and `transfer` describe the frames that come out.
    """

    def __init__(self, first: VideoFrame, size: tuple[int, int]) -> None:
        self.size = size
        self.deep = first.format.components[0].bits > 8
        self.has_alpha = any(component.is_alpha for component in first.format.components)
        self._rgb_format = (("rgb24", "rgba"), ("rgb48le", "rgba64le"))[self.deep][self.has_alpha]
        # Players take untagged video for BT.709 if it is high definition, and otherwise for BT.601.
        usual = BT709 if first.width >= 1280 or first.height > 576 else _BT601
        self._source_matrix = usual if first.colorspace in (_RGB_MATRIX, _UNSPECIFIED) else first.colorspace
        self.matrix = self._source_matrix
        full = first.color_range == ColorRange.JPEG and not first.format.is_rgb
        self.range = ColorRange.JPEG if full else ColorRange.MPEG
        self.primaries, self.transfer = first.color_primaries, first.color_trc
        self._mapping: _HaldFilter | None = None
        if (hald := _to_srgb_hald(Cicp(self.primaries, self.transfer))) is not None:
            self._mapping = _HaldFilter(hald, size, self._rgb_format)
            self.matrix = self.primaries = self.transfer = BT709
        self._resizer, self._unpacker, self._packer = VideoReformatter(), VideoReformatter(), VideoReformatter()

    def to_rgb(self, frame: VideoFrame) -> Pixels:
        if not frame.format.is_rgb:
            frame.colorspace = self._source_matrix
        frame = self._resizer.reformat(frame, *self.size, interpolation=Interpolation.LANCZOS)
        frame = self._unpacker.reformat(frame, format=self._rgb_format, interpolation=_EXACT)
        return (self._mapping(frame) if self._mapping else frame).to_ndarray()

    def to_frame(self, pixels: Pixels, pixel_format: str) -> VideoFrame:
        frame = VideoFrame.from_numpy_buffer(pixels, self._rgb_format)
        frame.colorspace = self.matrix
        return self._packer.reformat(frame, format=pixel_format, interpolation=_EXACT, dst_color_range=self.range)


@lru_cache(maxsize=4)
def _to_srgb_hald(cicp: Cicp) -> Pixels | None:
    """The conversion that stills get, as a Hald picture, or None if the colours are sRGB as they stand."""
    blue, green, red = np.meshgrid(*[np.linspace(0, 1, _HALD_LEVEL**2, dtype=np.float32)] * 3, indexing="ij")
    colours = np.stack([red, green, blue], axis=-1).reshape(_HALD_LEVEL**3, _HALD_LEVEL**3, 3)
    shown, profile = to_display(colours, cicp)
    return None if shown is colours and profile is None else as_depth(to_srgb(shown, profile), np.uint16)


class _HaldFilter:
    """Puts RGB frames of one size and format through a Hald picture, in FFmpeg."""

    def __init__(self, hald: Pixels, size: tuple[int, int], rgb_format: str) -> None:
        self._graph, self._times = Graph(), count(1)
        self._input = self._graph.add_buffer(width=size[0], height=size[1], format=rgb_format, time_base=Fraction(1))
        table = self._graph.add_buffer(width=len(hald), height=len(hald), format="rgb48le", time_base=Fraction(1))
        mapper = self._graph.add("haldclut", "clut=first")
        self._input.link_to(mapper, 0, 0)
        table.link_to(mapper, 0, 1)
        self._graph.link_nodes(mapper, self._graph.add("format", rgb_format), self._graph.add("buffersink")).configure()
        picture = VideoFrame.from_ndarray(hald, "rgb48le")
        picture.pts = 0
        table.push(picture)
        table.push(None)

    def __call__(self, frame: VideoFrame) -> VideoFrame:
        untagged = VideoFrame.from_numpy_buffer(frame.to_ndarray(), frame.format.name)
        untagged.pts = next(self._times)
        self._input.push(untagged)
        return self._graph.vpull()
