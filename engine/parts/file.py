"""Uploaded files, which staff mark. The answer has one `FileReference` on each line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from engine.parts.text import TextType
from engine.types import Answer, AnswerKind, Question

# Extensions by the name that a part's `file_types` uses.
FILE_TYPES = {
    "script": (".R", ".py", ".jl", ".m", ".sas", ".do", ".sps", ".sql", ".txt"),
    "notebook": (".ipynb", ".Rmd", ".qmd"),
    "report": (".pdf", ".docx", ".odt", ".html", ".md", ".tex"),
    "spreadsheet": (".csv", ".xlsx", ".ods"),
    "image": (".png", ".jpg", ".jpeg", ".heic"),
    "archive": (".zip",),
}
_REFERENCE = re.compile(r"^(.+) \(([\d.]+ [kM]?B)\) #([0-9a-f]{16})$", re.MULTILINE)


class UploadLimits(NamedTuple):
    extensions: tuple[str, ...]
    max_files: int
    max_megabytes: int  # of each file

    @property
    def max_bytes(self) -> int:
        return self.max_megabytes * 2**20

    def describe(self) -> str:
        count = "One file of" if self.max_files == 1 else f"Up to {self.max_files} files, each of"
        return f"{count} {self.max_megabytes} MB at most: {', '.join(self.extensions)}."


class FileReference(NamedTuple):
    name: str
    size_text: str
    token: str  # the platform's id of the upload

    @property
    def label(self) -> str:
        return f"{self.name} ({self.size_text})"


def parse_file_references(answer: object) -> list[FileReference]:
    return [FileReference(*match) for match in _REFERENCE.findall(answer)] if isinstance(answer, str) else []


def format_file_references(references: Iterable[FileReference]) -> str:
    return "\n".join(f"{reference.label} #{reference.token}" for reference in references)


def format_file_size(byte_count: int) -> str:
    if byte_count < 2**10:
        return f"{byte_count} B"
    return f"{byte_count / 2**10:.0f} kB" if byte_count < 2**20 else f"{byte_count / 2**20:.1f} MB"


class FileType(TextType):
    """On paper it is a written part: staff enter a mark, or words."""

    kind = AnswerKind.FILE
    is_uploaded = True

    def build_sample_answer(self, question: Question) -> Answer:
        return format_file_references([FileReference("analysis.R", "2 kB", "0" * 16)])


ANSWER_TYPE = FileType()
