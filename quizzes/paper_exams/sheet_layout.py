"""Arrange the answer fields of one paper on its answer sheets."""

from collections.abc import Iterable, Iterator
from string import ascii_uppercase

from quizzes.paper_exams.page_geometry import (
    FRAME_WIDTH,
    GRID_PADDING,
    LABEL_HEIGHT,
    OPTION_PITCH,
    OPTIONS_HEIGHT,
    SheetBlock,
    compute_grid_size,
)
from quizzes.paper_exams.queries import AnswerField

TOP, BOTTOM, GAP = 31.0, 245.0, 2.0
NARROW_WIDTH, GRID_HEIGHT = compute_grid_size(8)
SHELF_HEIGHT = LABEL_HEIGHT + GRID_HEIGHT + GAP


def build_sheet_layout(answer_fields: Iterable[AnswerField], digit_count: int) -> list[SheetBlock]:
    """Return a block for each value of `answer_fields`. Every number grid has `digit_count` columns.

    Blocks fill shelves of a grid's height from left to right, and short blocks stack within a shelf.
    """
    blocks = []
    page, shelf_y, stack_x, stack_width, stack_height = 1, TOP, 0.0, 0.0, 0.0
    for block in (block for field in answer_fields for block in _iter_blocks(field, digit_count)):
        if (
            stack_height + LABEL_HEIGHT + block.height > SHELF_HEIGHT
            or stack_x + block.width > FRAME_WIDTH + 0.01
        ):
            stack_x, stack_width, stack_height = stack_x + stack_width + GAP, 0.0, 0.0
        if stack_x + block.width > FRAME_WIDTH + 0.01:
            stack_x, shelf_y = 0.0, shelf_y + SHELF_HEIGHT
        if shelf_y + SHELF_HEIGHT - GAP > BOTTOM:
            page, shelf_y = page + 1, TOP
        y = shelf_y + stack_height + LABEL_HEIGHT
        blocks.append(block._replace(page=f"A{page}", x=round(stack_x, 2), y=round(y, 2)))
        stack_width, stack_height = max(stack_width, block.width), stack_height + LABEL_HEIGHT + block.height
    return blocks


def _iter_blocks(field: AnswerField, digit_count: int) -> Iterator[SheetBlock]:
    """Yield the blocks of `field`, without positions."""
    answer_type, option_count = field.answer_type, len(field.options)
    block_count = field.size if answer_type.has_field_per_element else 1
    if answer_type.is_numeric:
        kind, size, (width, height) = "number", digit_count, compute_grid_size(digit_count)
    elif 0 < option_count <= len(ascii_uppercase):
        kind = "choices" if answer_type.is_list and not answer_type.has_field_per_element else "choice"
        size, height = option_count, OPTIONS_HEIGHT
        width = max(NARROW_WIDTH, option_count * OPTION_PITCH + GRID_PADDING)
    elif answer_type.is_marked_by_staff:
        kind, size, width, height = "written", 0, FRAME_WIDTH, GRID_HEIGHT
    else:
        kind, size, width, height = "written", 0, 2 * NARROW_WIDTH + GAP, 14.0
    for index in range(block_count):
        element = index + 1 if answer_type.has_field_per_element else 0
        yield SheetBlock(field.column, element, kind, size, "", 0, 0, round(width, 2), round(height, 2))
