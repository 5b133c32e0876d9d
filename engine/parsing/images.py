"""Checks the images in problem files by their content. No pixel is decoded, so no imaging library loads."""

import binascii
import struct
import zlib
from base64 import b64decode, b64encode
from typing import NamedTuple

MAX_IMAGE_BYTES = 300_000
MAX_IMAGE_SIDE = 4000  # pixels

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)  # the encodings that browsers display
_DAMAGED = "the image is damaged or incomplete"


class ImageHeader(NamedTuple):
    media_type: str
    width: int
    height: int


def encode_data_url(content: bytes) -> str:
    """Return the data URL of `content`, typed by its bytes. Raise ValueError if it is not a valid image."""
    return f"data:{read_image_header(content).media_type};base64,{b64encode(content).decode()}"


def decode_data_url(url: str) -> bytes:
    prefix, separator, encoded = url.partition(";base64,")
    if not separator or not prefix.startswith("data:"):
        raise ValueError("an image is written as data:image/png;base64,… Upload it in the editor")
    try:
        return b64decode("".join(encoded.split()), validate=True)
    except binascii.Error, ValueError:
        raise ValueError(_DAMAGED) from None


def normalize_data_url(url: str) -> str:
    return encode_data_url(decode_data_url(url))


def read_image_header(content: bytes) -> ImageHeader:
    """Raise ValueError unless `content` is a complete PNG or JPEG file within the limits."""
    if len(content) > MAX_IMAGE_BYTES:
        raise ValueError(
            f"the image is over {MAX_IMAGE_BYTES // 1000} kB. Upload it in the editor, which shrinks it"
        )
    try:
        if content.startswith(_PNG_SIGNATURE):
            header = _read_png_header(content)
        elif content.startswith(b"\xff\xd8\xff"):
            header = _read_jpeg_header(content)
        else:
            raise ValueError("the image must be a PNG or JPEG file")
    except struct.error:
        raise ValueError(_DAMAGED) from None
    if not (0 < header.width <= MAX_IMAGE_SIDE and 0 < header.height <= MAX_IMAGE_SIDE):
        raise ValueError(f"each side of the image must be from 1 to {MAX_IMAGE_SIDE:,} pixels")
    return header


def _read_png_header(content: bytes) -> ImageHeader:
    offset, chunk_types = len(_PNG_SIGNATURE), []
    while offset < len(content):
        length, chunk_type = struct.unpack_from(">I4s", content, offset)
        end = offset + 8 + length
        if struct.unpack_from(">I", content, end) != (zlib.crc32(content[offset + 4 : end]),):
            raise ValueError(_DAMAGED)
        chunk_types.append(chunk_type)
        offset = end + 4
    if chunk_types[:1] != [b"IHDR"] or b"IDAT" not in chunk_types or chunk_types[-1] != b"IEND":
        raise ValueError(_DAMAGED)
    return ImageHeader("image/png", *struct.unpack_from(">II", content, 16))


def _read_jpeg_header(content: bytes) -> ImageHeader:
    offset = 2
    while True:
        prefix, marker, length = struct.unpack_from(">BBH", content, offset)
        if prefix != 0xFF or content.rfind(b"\xff\xd9", offset) < 0:
            raise ValueError(_DAMAGED)
        if marker in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", content, offset + 5)
            return ImageHeader("image/jpeg", width, height)
        offset += 2 + length
