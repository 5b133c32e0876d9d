"""Describe the fixed artwork that `forms.typ` draws, and build QR codes."""

from typing import Any

import zxingcpp

from quizzes.paper_exams import page_geometry as geometry
from quizzes.paper_exams.page_geometry import PageId, SheetBlock
from quizzes.paper_exams.scanning.alignment import MARKER_DICTIONARY

BLEED = 0.5  # mm around a block, for the outer half of its frame
MARKER_MODULES = 6
_DISPLAYED_SYMBOLS = {"-": "−", ".": "•"}

type Form = dict[str, Any]


def describe_markers() -> Form:
    markers = [
        (
            x,
            y,
            geometry.MARKER_SIZE,
            MARKER_DICTIONARY.generateImageMarker(marker_id, MARKER_MODULES).tolist(),
        )
        for marker_id, (x, y) in enumerate(geometry.MARKER_ORIGINS)
    ]
    return _build_form(geometry.FRAME_WIDTH, geometry.FRAME_HEIGHT) | {"bleed": 0, "markers": markers}


def describe_block(block: SheetBlock, letters: str) -> Form:
    """Return the form of `block`, whose options, if it has any, are printed as `letters`."""
    form = _build_form(block.width, block.height)
    centres = geometry.list_bubble_centres(block.kind, block.size)
    if block.kind != "number":
        form["bubbles"] = [(x, y, geometry.OPTION_RADIUS, "") for x, y in centres]
        form["letters"] = [(x, 1.6, letter) for (x, _), letter in zip(centres, letters, strict=False)]
        return form
    symbols = geometry.SIGN_SYMBOLS + geometry.GRID_SYMBOLS * block.size
    form["bubbles"] = [
        (x, y, geometry.DIGIT_RADIUS, _DISPLAYED_SYMBOLS.get(symbol, symbol))
        for (x, y), symbol in zip(centres, symbols, strict=True)
    ]
    dividers = (geometry.GRID_PADDING + column * geometry.COLUMN_PITCH for column in range(1, block.size + 1))
    bottom = geometry.WRITING_HEIGHT
    form["rules"] = [(0, bottom, block.width, bottom), *((x, 0, x, bottom) for x in dividers)]
    return form


def build_qr_svg(page_id: PageId) -> bytes:
    code = zxingcpp.create_barcode(page_id.format_qr_text(), zxingcpp.BarcodeFormat.QRCode, ec_level="Q")
    return str(code.to_svg(add_quiet_zones=False)).encode()


def _build_form(width: float, height: float) -> Form:
    shapes: Form = {name: [] for name in ("markers", "rules", "bubbles", "letters")}
    return {"width": width, "height": height, "bleed": BLEED, **shapes}
