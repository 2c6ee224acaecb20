"""Encoding new frames into a file that keeps the rest of the clip that they came from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av import AudioStream, Packet, VideoFrame, VideoStream
from av.container import OutputContainer
from av.sidedata.sidedata import Type
from av.stream import Stream

from wordtone.errors import PictureError
from wordtone.files import StrPath
from wordtone.pictures.picture import Pixels
from wordtone.pictures.video_reading import Clip

ENCODER_OPTIONS = {
    "libx264": {"crf": "18", "preset": "fast"},
    "libx265": {"crf": "20", "preset": "fast", "x265-params": "log-level=none"},
    "libvpx-vp9": {"crf": "24", "cpu-used": "4", "row-mt": "1"},
    "prores_aw": {},
}
_LOCATION_TAG = re.compile(r"location|gps|xyz|xmp", re.IGNORECASE)
_STALE_TAG = re.compile(
    r"major_brand|minor_version|compatible_brands|encoder|vendor_id|duration|bps|number_of_.*|_statistics_.*",
    re.IGNORECASE,
)
_AUDIO_BITS_PER_CHANNEL = 96_000


@contextmanager
def writing(clip: Clip, path: Path, name: StrPath, keep_gps: bool) -> Iterator["Writer"]:
    """Write to `path`, which errors call `name`. The file is complete when the block ends."""
    options = {}
    if path.suffix.lower() not in (".mkv", ".webm"):
        phone_tags = any(key.startswith("com.") for key in clip.container.metadata)
        options["movflags"] = "faststart+use_metadata_tags" if phone_tags else "faststart"
    kind = "mp4" if path.suffix.lower() == ".m4v" else None
    with av.open(f"file:{path}", "w", kind, container_options=options) as container:
        with _reporting(name):
            writer = Writer(clip, container, name, keep_gps)
        yield writer
        with _reporting(name):
            writer.flush()
            container.close()


@contextmanager
def _reporting(name: StrPath) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise PictureError(f"cannot write {name}: {error.strerror}") from error


def _encoding(clip: Clip, name: StrPath) -> tuple[str, str]:
    """The encoder and the pixel format that keep the clip's depth, colour resolution and transparency."""
    suffix = Path(name).suffix.lower()
    source, converter = clip.first.format, clip.converter
    half_width, half_height = source.chroma_width(2) == 1, source.chroma_height(2) == 1
    if suffix == ".mov" and (converter.has_alpha or clip.stream.codec_context.name == "prores"):
        return "prores_aw", "yuva444p10le" if converter.has_alpha else "yuv422p10le" if half_width else "yuv444p10le"
    if converter.has_alpha:
        raise PictureError(f"cannot write {name}: the video has transparency, which only a .mov keeps")
    if converter.size[0] % 2 or converter.size[1] % 2:  # H.264 and HEVC cannot halve an odd side.
        chroma = "444"
    else:
        chroma = "420" if half_height or source.is_rgb or len(source.components) < 3 else "422" if half_width else "444"
    encoder = "libvpx-vp9" if suffix == ".webm" else "libx265" if converter.deep else "libx264"
    return encoder, f"yuv{chroma}p{'10le' if converter.deep else ''}"


class Writer:
    """The streams of the new file: the encoded frames, and the sound and subtitles that are carried over."""

    def __init__(self, clip: Clip, container: OutputContainer, name: StrPath, keep_gps: bool) -> None:
        self._clip, self._container, self._name, self._keep_gps = clip, container, name, keep_gps
        encoder, self._pixel_format = _encoding(clip, name)
        self._video = self._add_video(encoder)
        self._copied: dict[int, Stream] = {}
        self._recoded: dict[int, AudioStream] = {}
        for stream in (*clip.container.streams.audio, *clip.container.streams.subtitles):
            self._add_other(stream)
        container.metadata.update(self._tags(clip.container.metadata))
        container.set_chapters(clip.container.chapters())
        self._last_time: int | None = None

    def encode(self, pixels: Pixels, original: VideoFrame) -> None:
        """Add a frame at the time of the `original`."""
        frame = self._clip.converter.to_frame(pixels, self._pixel_format)
        time = original.best_effort_timestamp
        if self._last_time is not None and (time is None or time <= self._last_time):
            time = self._last_time + max(1, original.duration if time is None else 1)
        frame.pts = self._last_time = time or 0
        frame.duration, frame.time_base = original.duration, self._clip.stream.time_base
        with _reporting(self._name):
            self._container.mux(self._video.encode(frame))

    def carry(self, packet: "Packet[Any]") -> None:
        """Carry over a packet of sound or subtitles, and pass over any other."""
        index = packet.stream_index
        if index in self._recoded:
            for frame in packet.decode():
                with _reporting(self._name):
                    self._container.mux(self._recoded[index].encode(frame))
        elif index in self._copied and packet.size:
            packet.stream = self._copied[index]
            with _reporting(self._name):
                self._container.mux(packet)

    def flush(self) -> None:
        self._container.mux(self._video.encode())
        for stream in self._recoded.values():
            self._container.mux(stream.encode())

    def _add_video(self, encoder: str) -> VideoStream:
        source, converter = self._clip.stream, self._clip.converter
        rate = source.guessed_rate or source.average_rate
        options = dict(ENCODER_OPTIONS[encoder])
        stream = cast(VideoStream, self._container.add_stream(encoder, rate, options, time_base=source.time_base))
        codec = stream.codec_context
        codec.width, codec.height = converter.size
        codec.pix_fmt, codec.thread_type = self._pixel_format, "AUTO"
        codec.colorspace, codec.color_range = converter.matrix, converter.range
        codec.color_primaries, codec.color_trc = converter.primaries, converter.transfer
        if source.sample_aspect_ratio:
            codec.sample_aspect_ratio = source.sample_aspect_ratio
        if encoder == "libx265" and "mkv" not in self._container.format.extensions:
            codec.codec_tag = "hvc1"  # Apple's players refuse the default tag.
        if (matrix := self._clip.first.side_data.get(Type.DISPLAYMATRIX)) is not None:
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        stream.metadata.update(self._tags(source.metadata))
        return stream

    def _add_other(self, source: Stream) -> None:
        if source.codec_context is None:  # Such as a phone's spatial audio, which has a stereo track beside it.
            return
        if not self._keep_gps and source.type == "subtitle" and "DJI" in source.metadata.get("handler_name", ""):
            return  # A drone's subtitles are its flight log.
        stream: Stream
        if source.codec_context.name in self._container.supported_codecs:
            stream = self._copied[source.index] = self._container.add_stream_from_template(source)
        elif isinstance(source, AudioStream):
            encoder = "aac" if "aac" in self._container.supported_codecs else "libopus"
            channels = source.codec_context.layout.nb_channels
            added = self._container.add_stream(
                encoder, 48_000, layout=f"{channels}c", bit_rate=channels * _AUDIO_BITS_PER_CHANNEL
            )
            stream = self._recoded[source.index] = cast(AudioStream, added)
        else:
            return
        stream.disposition = source.disposition
        stream.metadata.update(self._tags(source.metadata))

    def _tags(self, tags: dict[str, str]) -> dict[str, str]:
        return {
            key: value
            for key, value in tags.items()
            if not _STALE_TAG.fullmatch(key) and (self._keep_gps or not _LOCATION_TAG.search(key))
        }
