"""The geometry of a printed page, shared by the typesetter and the scan reader.

Lengths are in millimetres from the top left of a frame that is centred on the page and fits both A4 and
Letter. Printed papers depend on these values, so a change needs a new `QR_PREFIX`.
"""

import re
from typing import NamedTuple

FRAME_WIDTH, FRAME_HEIGHT = 186.0, 255.0
MARKER_SIZE = 8.0
# The top left corner of each ArUco marker, by marker id.
MARKER_ORIGINS = tuple(
    (x, y) for y in (0.0, FRAME_HEIGHT - MARKER_SIZE) for x in (0.0, FRAME_WIDTH - MARKER_SIZE)
)
QR_X, QR_SIZE = 155.0, 18.0
QR_PREFIX = "LW1"
IMAGE_MARGIN = 5.0  # a straightened scan covers the frame and this margin

LABEL_HEIGHT = 3.6
GRID_PADDING, COLUMN_PITCH, ROW_PITCH, DIGIT_RADIUS = 0.7, 3.8, 3.6, 1.5
WRITING_HEIGHT = 6.6
GRID_SYMBOLS = ".0123456789"
SIGN_SYMBOLS = "-<"
OPTION_PITCH, OPTION_RADIUS, OPTION_CENTRE_Y, OPTIONS_HEIGHT = 7.0, 1.9, 6.0, 9.6

_QR_TEXT = re.compile(rf"{QR_PREFIX} ([0-9]{{1,18}}) ([A-Z0-9]{{1,8}}) ([ABQ][0-9]{{1,4}})")


class PageId(NamedTuple):
    """The content of a page's QR code. It names no person."""

    quiz_id: int
    paper_code: str
    label: str  # "Q1" for the first page of questions, "A1" for the first answer sheet, "B1" for its back

    def format_qr_text(self) -> str:
        return f"{QR_PREFIX} {self.quiz_id} {self.paper_code} {self.label}"


def parse_qr_text(text: str) -> PageId | None:
    match = _QR_TEXT.fullmatch(text)
    return PageId(int(match[1]), match[2], match[3]) if match else None


class SheetBlock(NamedTuple):
    """The framed area of an answer sheet that takes one value. `x` and `y` are those of the frame."""

    column: str  # the part, as printed: "2b"
    element: int  # counted from 1 in a part that has several blocks, and otherwise 0
    kind: str  # "number", "choice", "choices" or "written"
    size: int  # digit columns or options
    page: str
    x: float
    y: float
    width: float
    height: float

    @property
    def name(self) -> str:
        return f"{self.column}·{self.element}" if self.element else self.column


def compute_grid_size(digit_count: int) -> tuple[float, float]:
    """Return the width and height of a number grid with a sign column and `digit_count` others."""
    return (
        (digit_count + 1) * COLUMN_PITCH + 2 * GRID_PADDING,
        WRITING_HEIGHT + len(GRID_SYMBOLS) * ROW_PITCH + 2 * GRID_PADDING,
    )


def list_bubble_centres(kind: str, size: int) -> list[tuple[float, float]]:
    """Return the bubble centres of a block of `kind` and `size`, relative to its frame.

    A number has its signs first, and then the symbols of each column.
    """
    if kind != "number":
        return [(GRID_PADDING + (index + 0.5) * OPTION_PITCH, OPTION_CENTRE_Y) for index in range(size)]
    return [
        (
            GRID_PADDING + (column + 0.5) * COLUMN_PITCH,
            WRITING_HEIGHT + GRID_PADDING + (row + 0.5) * ROW_PITCH,
        )
        for column, symbols in enumerate([SIGN_SYMBOLS, *[GRID_SYMBOLS] * size])
        for row in range(len(symbols))
    ]
