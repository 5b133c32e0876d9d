"""Show areas of scanned pages. The browser does the cropping, so web processes need no imaging library."""

from collections import defaultdict

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from quizzes.models import Attempt, ScannedPage
from quizzes.paper_exams.page_geometry import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    IMAGE_MARGIN,
    QR_SIZE,
    QR_X,
    SheetBlock,
)
from quizzes.paper_exams.queries import load_answer_fields, load_sheet_layouts

PIXELS_PER_MM = 4.5
CROP_MARGIN = 3.5  # mm; bent paper moves a block, and the label is above it


def render_block_crop(page: ScannedPage, block: SheetBlock) -> SafeString:
    area = (
        block.x - CROP_MARGIN,
        block.y - CROP_MARGIN,
        block.width + 2 * CROP_MARGIN,
        block.height + 2 * CROP_MARGIN,
    )
    return _render_crop(page, area, f"Scan of answer {block.name}")


def render_name_crop(page: ScannedPage) -> SafeString:
    return _render_crop(page, (10, -2, QR_X - 12, QR_SIZE + 3), "Scan of the name and student ID")


def render_part_crops(attempt: Attempt) -> dict[str, SafeString]:
    """Return the HTML of the scanned blocks of each part of the paper `attempt`, by field name."""
    sheets = attempt.scanned_pages.filter(status=ScannedPage.Status.MATCHED, label__startswith="A")
    # Of a repeated page, the first scan is the one that was marked.
    if not (pages := {page.label: page for page in sheets.defer("readings").order_by("-pk")}):
        return {}
    field_names = {field.column: field.field for field in load_answer_fields([attempt.pk])[attempt.pk]}
    crops = defaultdict(list)
    for block in load_sheet_layouts([attempt.pk])[attempt.pk]:
        if page := pages.get(block.page):
            link = format_html('<a href="{}">{} on the scanned page</a>', page.get_absolute_url(), block.name)
            crops[field_names[block.column]].append(
                render_block_crop(page, block) if page.is_aligned else link
            )
    opening_tag = '<div class="d-flex flex-wrap align-items-start gap-2 my-2">'
    return {name: mark_safe(f"{opening_tag}{''.join(row)}</div>") for name, row in crops.items()}


def _render_crop(page: ScannedPage, area: tuple[float, float, float, float], label: str) -> SafeString:
    """Return an SVG that shows `area` (x, y, width and height in mm) of the straightened `page`."""
    return format_html(
        '<svg class="img-fluid border" viewBox="{}" width="{}" role="img" aria-label="{}">'
        '<image href="{}" x="{margin}" y="{margin}" width="{}" height="{}"/></svg>',
        " ".join(f"{length:.1f}" for length in area),
        round(area[2] * PIXELS_PER_MM),
        label,
        page.get_absolute_url(),
        FRAME_WIDTH + 2 * IMAGE_MARGIN,
        FRAME_HEIGHT + 2 * IMAGE_MARGIN,
        margin=-IMAGE_MARGIN,
    )
