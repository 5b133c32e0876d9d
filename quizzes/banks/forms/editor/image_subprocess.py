"""Re-encodes the image on standard input as a PNG or JPEG of at most `sys.argv[1]` bytes.

It runs as a child process, so that the web process loads no imaging library. Only the pixels are kept, so
neither metadata, such as a photograph's location, nor anything appended to the file survives.
"""

import io
import sys
from collections.abc import Iterator

import pi_heif
from PIL import Image, ImageOps

MAX_PIXELS = 60_000_000
MAX_SIDE = 1600


def iter_encodings(image: Image.Image) -> Iterator[bytes]:
    """Yield ever smaller encodings of `image`. PNG comes first, since it keeps lines and text sharp."""
    while True:
        for file_format in ("PNG", "JPEG"):
            output = io.BytesIO()
            image.save(output, file_format, quality=85)
            yield output.getvalue()
        image = ImageOps.scale(image, 0.8, Image.Resampling.LANCZOS)


def convert_standard_input(max_bytes: int) -> None:
    pi_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # checked below, with a message
    source = Image.open(io.BytesIO(sys.stdin.buffer.read()), formats=["PNG", "JPEG", "GIF", "WEBP", "HEIF"])
    if source.width * source.height > MAX_PIXELS:
        sys.stdout.write(f"This image has more than {MAX_PIXELS // 10**6} million pixels.")
        sys.exit(1)
    source.draft("RGB", (MAX_SIDE, MAX_SIDE))
    upright = ImageOps.exif_transpose(source)
    if upright.mode.startswith("I"):  # `convert` would clip 16-bit greys to white
        upright = upright.point(lambda value: value / 257)
    layer = upright.convert("RGBA")
    layer.thumbnail((MAX_SIDE, MAX_SIDE))
    # Transparency becomes white, or black lines would vanish in the dark theme.
    image = Image.new("RGB", layer.size, "white")
    image.paste(layer, mask=layer)
    sys.stdout.buffer.write(next(content for content in iter_encodings(image) if len(content) <= max_bytes))


if __name__ == "__main__":
    convert_standard_input(int(sys.argv[1]))
