"""Decode the pages of uploaded files, through `decoder_subprocess.py`."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

_FILE_ERRORS = {
    "password": "It is protected by a password. Save it without one.",
    "format": "It is damaged, or is not a PDF, JPEG, PNG, TIFF, WebP or HEIC file.",
}


def count_pages(paths: Sequence[Path]) -> list[tuple[int, str]]:
    """Return (page count, "") for each of `paths`, or (0, message) if it cannot be opened."""
    return [
        (header["page_count"], "")
        if header.get("page_count")
        else (0, _FILE_ERRORS[header.get("error", "format")])
        for header, _ in _iter_responses([(path, None) for path in paths])
    ]


def iter_pages(pages: Sequence[tuple[Path, int]]) -> Iterator[np.ndarray | None]:
    """Yield each of `pages`, a path and a page index, as a grayscale array, or None if it is undecodable."""
    for header, pixels in _iter_responses(pages):
        yield np.frombuffer(pixels, np.uint8).reshape(-1, header["width"]) if pixels else None


def _iter_responses(requests: Sequence[tuple[Path, int | None]]) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Yield the header and pixels for each of `requests`. The header is empty if the decoder crashed."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("decoder_subprocess.py"))]
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    while requests:
        # The environment holds the site's secrets, so the decoder inherits none of it.
        with subprocess.Popen(command, env={"OPENBLAS_NUM_THREADS": "1"}, **pipes) as process:
            assert process.stdin and process.stdout
            try:
                process.stdin.write(json.dumps(requests, default=str).encode())
                process.stdin.close()
                while requests:
                    header, requests = json.loads(process.stdout.readline(200) or "{}"), requests[1:]
                    byte_count = header.get("height", 0) * header.get("width", 0)
                    pixels = process.stdout.read(byte_count)
                    if not header or len(pixels) < byte_count:
                        yield {}, b""
                        break
                    yield header, pixels
            finally:
                process.kill()
