"""Show scripts and notebooks to markers as escaped text. Nothing in a file is run or rendered as markup."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ValidationError

from engine.api import FILE_TYPES, decode_text
from quizzes.files.queries import open_file, read_file
from quizzes.models import StoredFile

TEXT_EXTENSIONS = {*map(str.lower, FILE_TYPES["script"]), ".rmd", ".qmd", ".md", ".tex"}
MAX_TEXT_BYTES = 100_000
MAX_NOTEBOOK_CHARACTERS = 2_000_000  # with its plots
MAX_BLOCKS = 500
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")


def _join_lines(value: object) -> str:
    """The notebook format stores text as one string, or as a list of lines."""
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


MultilineText = Annotated[str, BeforeValidator(_join_lines)]


class PreviewBlock(NamedTuple):
    kind: str  # "code", "markdown", "output", "image" (a PNG in base64) or "note"
    text: str


TRUNCATION_NOTE = PreviewBlock("note", "The rest is not shown. Download the file to read it all.")


class NotebookOutput(BaseModel):
    text: MultilineText = ""
    evalue: str = ""
    data: dict[str, Any] = {}


class NotebookCell(BaseModel):
    cell_type: str
    source: MultilineText = ""
    outputs: list[NotebookOutput] = []


class Notebook(BaseModel):
    cells: list[NotebookCell]


def build_preview(stored_file: StoredFile) -> list[PreviewBlock]:
    """Return the readable content of `stored_file`, or no blocks if its type must be downloaded."""
    try:
        return _read_blocks(stored_file, PurePosixPath(stored_file.name).suffix.lower())
    except FileNotFoundError:
        return [
            PreviewBlock("note", "The site's file storage does not have this file. Tell its administrator.")
        ]


def _read_blocks(stored_file: StoredFile, extension: str) -> list[PreviewBlock]:
    if extension == ".ipynb":
        return _build_notebook_preview(read_file(stored_file))
    if extension not in TEXT_EXTENSIONS:
        return []
    with open_file(stored_file) as file:
        text = decode_text(file.read(MAX_TEXT_BYTES), errors="replace").text
    return [PreviewBlock("code", text), *([TRUNCATION_NOTE] if stored_file.size > MAX_TEXT_BYTES else [])]


def _build_notebook_preview(content: bytes) -> list[PreviewBlock]:
    try:
        notebook = Notebook.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        return [PreviewBlock("note", "This file is not a readable Jupyter notebook. Download it to look.")]
    blocks: list[PreviewBlock] = []
    character_count = 0
    for block in (
        block for cell in notebook.cells for block in _iter_cell_blocks(cell) if block.text.strip()
    ):
        character_count += len(block.text)
        if character_count > MAX_NOTEBOOK_CHARACTERS or len(blocks) == MAX_BLOCKS:
            return [*blocks, TRUNCATION_NOTE]
        blocks.append(block)
    return blocks


def _iter_cell_blocks(cell: NotebookCell) -> Iterator[PreviewBlock]:
    yield PreviewBlock("code" if cell.cell_type == "code" else "markdown", cell.source)
    for output in cell.outputs:
        image, text = (_join_lines(output.data.get(key, "")) for key in ("image/png", "text/plain"))
        if _BASE64.fullmatch(image):
            yield PreviewBlock("image", "".join(image.split()))
        else:
            yield PreviewBlock("output", output.text or text or output.evalue)
