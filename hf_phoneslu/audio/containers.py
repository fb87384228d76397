"""The audio frames of a file, a pipe or a file object, as far as they can be read."""

import io
import logging
import shutil
from collections.abc import Generator, Iterator
from tempfile import TemporaryFile
from typing import BinaryIO

import av

logger = logging.getLogger(__name__)

_HEAD_BYTES = 12
_MOST_CHUNKS = 32  # before a WAV file's samples
_TAGS = b"ID3", b"TAG", b"APE"  # which taggers append outside the RIFF chunk


class _Unnamed:
    """Without a name FFmpeg goes by content, so a wrong extension changes nothing."""

    def __init__(self, stream: BinaryIO, head: bytes) -> None:
        """`head` has been read from `stream` already."""
        self._stream, self._head = stream, io.BytesIO(head)
        if stream.seekable() and stream.tell() == len(head):
            stream.seek(0)
            self._head, self.seek, self.tell = io.BytesIO(), stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        # What a pipe has now, without waiting for a whole buffer.
        return self._head.read(size) or getattr(self._stream, "read1", self._stream.read)(size)


def file_frames(stream: BinaryIO, name: str) -> Generator[av.AudioFrame, None, None]:
    if not (head := stream.read(_HEAD_BYTES)):
        raise ValueError("the file is empty")
    if head[4:8] == b"ftyp" and not stream.seekable():  # MP4 may keep its index at the end
        with TemporaryFile() as copy:
            copy.write(head)
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield from file_frames(copy, name)
        return
    # With no protocol allowed, a playlist cannot make FFmpeg open another file or address.
    options = {"protocol_whitelist": "none"}
    if head.endswith(b"WAVE"):
        # Searching plain samples for a hidden codec takes ten times as long as decoding them.
        options["max_probe_packets"] = "1"
        options["max_size"] = "4096"  # bytes in a packet, of which the first is still searched
        if not stream.seekable() or _has_stale_length(stream):
            options["ignore_length"] = "1"
    with av.open(_Unnamed(stream, head), "r", options=options) as container:
        if not container.streams.audio:
            raise ValueError("the file has no audio stream")
        yield from _frames(container, name)


def _frames(container: av.container.InputContainer, name: str) -> Iterator[av.AudioFrame]:
    """A bad packet is skipped, as a player does."""
    damage, decoded = None, False
    try:
        for packet in container.demux(audio=0):
            try:
                frames = packet.decode()
            except av.FFmpegError as error:
                damage = error
                continue
            decoded |= bool(frames)
            yield from (frame for frame in frames if isinstance(frame, av.AudioFrame))
    except av.FFmpegError as error:
        damage = error
    if damage and not decoded:
        raise damage
    if damage:
        logger.warning("%s: a part of it cannot be decoded, so some sound may be lost", name)


def _has_stale_length(wav: BinaryIO) -> bool:
    """Whether samples go on past the header's length, as when a recorder was switched off."""
    start = wav.tell()
    try:
        for _ in range(_MOST_CHUNKS):
            chunk = wav.read(8)
            size = int.from_bytes(chunk[4:], "little")
            wav.seek(size + size % 2, io.SEEK_CUR)
            if chunk.startswith(b"data"):
                after = wav.read(8)
                is_chunk = after[:4].replace(b"_", b"").strip().isalnum() and after[7:] == b"\0"
                return len(after) == 8 and not is_chunk and not after.startswith(_TAGS)
        return False
    finally:
        wav.seek(start)
