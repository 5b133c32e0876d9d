"""Decode pages of untrusted PDF and image files, requested on stdin as a JSON list of [path, page index].

For each request, writes a JSON line with the page's size and then its grayscale bytes; or, for a null index,
a line with the file's page count; or a line with `error`. Runs in a subprocess with limits on memory and CPU
time, so that a file that crashes or stalls a native decoder costs one page.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pypdfium2
from pi_heif import register_heif_opener
from PIL import Image, ImageOps

MAX_MEMORY = 1500 * 2**20  # address space; a page of MAX_PIXELS in colour takes a third of it
MAX_PIXELS = 120_000_000
CPU_SECONDS_PER_PAGE = 20
PDF_PAGE_PIXELS = 2000  # along the longer side: 170 dpi for A4
MAX_IMAGE_PIXELS = 2600  # along the longer side; a photo also holds the page's surroundings
MIN_DRAFT_PIXELS = 1200  # a JPEG is decoded at a half or a quarter of its size, if its sides keep this many
IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF")


def is_pdf(path: str) -> bool:
    with Path(path).open("rb") as file:
        return b"%PDF-" in file.read(1024)


def count_pages(path: str) -> int:
    if is_pdf(path):
        with pypdfium2.PdfDocument(path) as document:
            return len(document)
    with Image.open(path, formats=IMAGE_FORMATS) as image:
        # The further frames of a phone's photo are previews and depth maps.
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def decode_page(path: str, index: int) -> Image.Image:
    if is_pdf(path):
        # Opened for each page, because a document caches every image that it has decoded.
        with pypdfium2.PdfDocument(path) as document:
            page = document[index]
            return (
                page.render(scale=PDF_PAGE_PIXELS / max(page.get_size()), grayscale=True)
                .to_pil()
                .convert("L")
            )
    with Image.open(path, formats=IMAGE_FORMATS) as image:
        image.seek(index)
        image.draft("L", (MIN_DRAFT_PIXELS,) * 2)
        frame = ImageOps.exif_transpose(image).convert("L")
    frame.thumbnail((MAX_IMAGE_PIXELS,) * 2, Image.Resampling.BOX)
    return frame


def answer_request(path: str, index: int | None) -> tuple[dict[str, object], bytes]:
    try:
        if index is None:
            return {"page_count": count_pages(path)}, b""
        page = decode_page(path, index)
    except Exception as error:
        return {"error": "password" if "password" in str(error).lower() else "format"}, b""
    return {"width": page.width, "height": page.height}, page.tobytes()


if __name__ == "__main__":
    with suppress(ValueError):  # macOS may reject the limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow raises an error at twice this value
    register_heif_opener()
    for request in json.load(sys.stdin):
        # The signal's default action ends the process, also inside native code.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_PAGE)
        header, pixels = answer_request(*request)
        sys.stdout.buffer.write(json.dumps(header).encode() + b"\n" + pixels)
        sys.stdout.buffer.flush()
