"""Assemble a Typst document from converted content, and compile it."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import IO

import pypdfium2

from quizzes.paper_exams import page_geometry as geometry
from quizzes.paper_exams.typesetting import artwork
from quizzes.paper_exams.typesetting.markup import MarkupConverter

PAGE_SIZES = {"a4": (210, 297), "letter": (215.9, 279.4)}  # mm
COMPILE_TIMEOUT_SECONDS = 600


class TypesettingError(Exception):
    """Typst rejected a document. The message is Typst's."""


class Document:
    """A document whose files are written to the empty `directory`. `page_size` is a key of `PAGE_SIZES`."""

    def __init__(self, directory: Path, page_size: str) -> None:
        self.directory, self.page_size = directory, page_size
        self.statements: list[str] = []  # Typst code
        # Most prompts and options recur on every paper.
        self.convert_html = cache(MarkupConverter(self.add_file).convert_html)
        self._file_count = 0
        self._forms = {"markers.pdf": artwork.describe_markers()}
        self._form_paths: dict[tuple[object, ...], str] = {}

    def add_file(self, content: bytes) -> str:
        """Store the image `content`, and return its path in the document."""
        self._file_count += 1
        name = f"image-{self._file_count}"
        (self.directory / name).write_bytes(content)
        return name

    def add_block_form(self, block: geometry.SheetBlock, letters: str) -> str:
        """Return the path of the artwork of `block`, whose options are printed as `letters`."""
        key = block.kind, block.size, block.width, block.height, letters
        if key not in self._form_paths:
            self._form_paths[key] = path = f"form-{len(self._forms)}.pdf"
            self._forms[path] = artwork.describe_block(block, letters)
        return self._form_paths[key]

    def compile_pdf(self) -> bytes:
        config = {
            "page": PAGE_SIZES[self.page_size],
            "frame": (geometry.FRAME_WIDTH, geometry.FRAME_HEIGHT),
            "qr_x": geometry.QR_X,
            "qr_size": geometry.QR_SIZE,
            "bleed": artwork.BLEED,
        }
        source = '#import "paper.typ": *\n#show: apply-style\n' + "".join(
            f"#{code}\n" for code in self.statements
        )
        files = {"config.json": json.dumps(config), "forms.json": json.dumps(self._forms), "main.typ": source}
        for name, text in files.items():
            (self.directory / name).write_text(text, "utf-8")
        for name in "paper.typ", "forms.typ":
            shutil.copy(Path(__file__).with_name(name), self.directory)
        command = [
            sys.executable,
            "-P",
            str(Path(__file__).with_name("compiler_subprocess.py")),
            str(self.directory),
        ]
        process = subprocess.run(command, capture_output=True, text=True, timeout=COMPILE_TIMEOUT_SECONDS)
        if process.returncode:
            raise TypesettingError(process.stderr.strip()[-500:] or f"exit status {process.returncode}")
        return (self.directory / "main.pdf").read_bytes()


def merge_pdfs(sources: Iterable[bytes], output: IO[bytes]) -> int:
    """Write the pages of the PDFs `sources` to `output` as one PDF. Return its page count."""
    with pypdfium2.PdfDocument.new() as merged:
        for source in sources:
            with pypdfium2.PdfDocument(BytesIO(source)) as document:
                merged.import_pages(document)
        merged.save(output)
        return len(merged)
