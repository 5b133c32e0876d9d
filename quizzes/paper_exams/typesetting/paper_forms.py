"""Write the machine-read parts of a paper: its QR codes and its answer sheets."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from quizzes.paper_exams.page_geometry import PageId, SheetBlock
from quizzes.paper_exams.queries import AnswerField
from quizzes.paper_exams.typesetting.artwork import build_qr_svg
from quizzes.paper_exams.typesetting.document import Document
from quizzes.paper_exams.typesetting.literals import quote_string, write_array

_INSTRUCTIONS = {"choice": " (one)", "choices": " (all that apply)"}


def write_paper_forms(
    document: Document,
    page_id: PageId,
    title: str,
    owner: str,
    blocks: Sequence[SheetBlock],
    fields: Mapping[str, AnswerField],
    page_limit: int,
) -> str:
    """Return the `paper` and `sheets` arguments of `typeset-paper`.

    `fields` is keyed by column. QR codes are made for `page_limit` pages of questions.
    """
    labels = [side + page[1:] for page in {block.page for block in blocks} for side in "AB"]
    labels += (f"Q{number + 1}" for number in range(page_limit))
    codes = (
        f'"{label}": "{document.add_file(build_qr_svg(page_id._replace(label=label)))}"' for label in labels
    )
    paper = (
        f"(code: {quote_string(page_id.paper_code)}, title: {quote_string(title)}, "
        f"owner: {quote_string(owner) if owner else 'none'}, codes: {write_array(codes)})"
    )

    def write_block(block: SheetBlock) -> str:
        path = document.add_block_form(block, "".join(fields[block.column].printed_letters))
        return f'([*#"{block.name}"*{_INSTRUCTIONS.get(block.kind, "")}], {block.x}, {block.y}, "{path}")'

    sheets = (
        f'("{label}", {write_array(map(write_block, page_blocks))})'
        for label, page_blocks in groupby(blocks, attrgetter("page"))
    )
    return f"{paper}, {write_array(sheets)}"
