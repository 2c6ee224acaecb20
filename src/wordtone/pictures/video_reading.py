"""Opening a clip and decoding its frames."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoFrame
from av.container import InputContainer
from av.stream import Disposition

from wordtone.errors import PictureError
from wordtone.files import StrPath
from wordtone.pictures.previews import fitted_size
from wordtone.pictures.video_colour import Converter

# Files that hold their own frames. FFmpeg would also open playlists, and fetch whatever they name.
_CONTAINERS = "asf,avi,flv,matroska,mov,mpeg,mpegts,mxf,ogg"
_DAMAGED = "it is truncated, damaged or not a video"
_SAMPLE_PATIENCE = 12  # Frames to decode on the way to each sample, before taking the one at hand.


class _UnusableError(Exception):
    """Why a clip cannot be read, before its name is added."""


def _open(path: StrPath) -> InputContainer:
    options = {"format_whitelist": _CONTAINERS}
    return av.open(f"file:{Path(path)}", "r", container_options=options)


@contextmanager
def reading(path: StrPath, max_size: int | None) -> Iterator["Clip"]:
    """Open a clip. Whatever goes wrong in decoding it, within the block, becomes one line that names it."""
    try:
        with _open(path) as container:
            yield Clip(path, container, max_size)
    except _UnusableError as error:
        raise PictureError(f"cannot read {path}: {error}") from error
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, FileNotFoundError | PermissionError) else _DAMAGED
        raise PictureError(f"cannot read {path}: {cause}") from error


class Clip:
    """The main video stream of an open file. `first` is its first frame, and `length` its number of frames if known."""

    def __init__(self, path: StrPath, container: InputContainer, max_size: int | None) -> None:
        videos = [stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition]
        if not videos or videos[0].codec_context is None:
            raise _UnusableError("it holds no video that can be decoded")
        self._path, self.container, self.stream = path, container, videos[0]
        self.stream.codec_context.thread_type = "AUTO"
        self._seconds = (container.duration or 0) / av.time_base
        self.length = self.stream.frames or round(self._seconds * (self.stream.average_rate or 0)) or None
        self.first = _first_frame(path, self.stream.index)
        if self.first.interlaced_frame:
            raise _UnusableError("it is interlaced: deinterlace it first, with ffmpeg's bwdif filter for example")
        if any(key.lower() == "alpha_mode" and value == "1" for key, value in self.stream.metadata.items()):
            raise _UnusableError("WebM with transparency is not supported: convert it to ProRes 4444")
        size = self.first.width, self.first.height
        if max_size is not None and max(size) > max_size:
            width, height = fitted_size(*size, max_size)
            size = max(2, width - width % 2), max(2, height - height % 2)
        try:
            self.converter = Converter(self.first, size)
        except PictureError as error:
            raise _UnusableError(error) from error

    def frames(self, others: Callable[["Packet[Any]"], None]) -> Iterator[VideoFrame]:
        """Every frame in order. The packets of the other streams go to `others` as they come."""
        end = 0.0
        for packet in self.container.demux():
            if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            if packet.stream_index == self.stream.index:
                yield from self.stream.decode(packet)
            else:
                others(packet)
        if end < 0.98 * self._seconds - 0.5:
            raise _UnusableError(f"it is truncated: it ends after {end:.1f} of its {self._seconds:.1f} seconds")

    def spread(self, count: int) -> Iterator[VideoFrame]:
        """Up to `count` different frames, each from its own part of the clip."""
        tick = self.stream.time_base or 1
        span = self.stream.duration or self._seconds / tick or self._measure_span()
        frames: Iterator[VideoFrame] | None = None
        reached = -math.inf
        with _open(self._path) as scout:
            for part in range(count):
                start, middle = ((self.stream.start_time or 0) + int(span * (part + at) / count) for at in (0, 0.5))
                # A seek decodes afresh from a key frame, so it pays only if that lies ahead.
                scout.seek(middle, stream=scout.streams[self.stream.index])
                if frames is None or (next(scout.demux(self.stream.index)).pts or 0) > reached:
                    self.container.seek(middle, stream=self.stream)
                    frames = self.container.decode(self.stream)
                elif reached >= middle:
                    continue
                chosen = None
                for number, chosen in enumerate(frames):
                    if (chosen.best_effort_timestamp or 0) >= (middle if number < _SAMPLE_PATIENCE else start):
                        break
                if chosen is not None:
                    reached = chosen.best_effort_timestamp or 0
                    yield chosen
        if reached == -math.inf:
            yield self.first

    def _measure_span(self) -> int:
        """Screen and browser recordings often do not state their length."""
        return max((packet.pts or 0 for packet in self.container.demux(self.stream)), default=0)


def _first_frame(path: StrPath, index: int) -> VideoFrame:
    """Opens the file afresh, as not every container can seek back to its very start."""
    with _open(path) as container:
        for frame in container.decode(next(stream for stream in container.streams.video if stream.index == index)):
            return frame
    raise _UnusableError(_DAMAGED)
