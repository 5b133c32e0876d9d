"""Combine the scanned pages of a paper into its answers, and find what staff must decide."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from engine.api import ILLEGIBLE, Answer
from quizzes.attempts.queries.answers import to_answer_list
from quizzes.models import Attempt, ScannedPage
from quizzes.paper_exams.page_geometry import SheetBlock
from quizzes.paper_exams.queries import (
    AnswerField,
    load_answer_fields,
    load_entered_answers,
    load_sheet_layouts,
)
from quizzes.paper_exams.readings import WRITTEN_ANSWER, BlockReading, Doubt
from quizzes.paper_exams.tables import CellReader, format_answer_cell


class BlockAnswer(NamedTuple):
    """One block of a paper: the `text` that staff would type for it, or else a `doubt`."""

    block: SheetBlock
    page: ScannedPage | None  # None unless the block's page was scanned exactly once
    text: str = ""
    doubt: str = ""


@dataclass
class ScannedPaper:
    attempt: Attempt
    reader: CellReader
    fields: Mapping[str, AnswerField]  # by column
    layout: Sequence[SheetBlock]
    pages: Mapping[str, list[ScannedPage]]  # the matched pages, by label
    entered: Mapping[str, Answer]  # by field name

    @property
    def all_pages(self) -> list[ScannedPage]:
        return [page for label in sorted(self.pages) for page in self.pages[label]]

    @property
    def version(self) -> str:
        """Changes with the stored answers and the scans, so that a stale review can be refused."""
        return ".".join(map(str, [self.attempt.revision, *(page.pk for page in self.all_pages)]))

    @property
    def review_summary(self) -> str:
        """Why staff must look at it."""
        if self.attempt.enrollment.is_staff:
            return "Needs its student's name"
        if self.is_blank:
            return "Nothing is filled in"
        doubts = [answer for answer in self.answers if answer.doubt]
        page_doubts = {
            Doubt.MISSING: "is missing",
            Doubt.REPEATED: "is repeated",
            Doubt.UNREAD: "is unreadable",
        }
        summaries = {
            f"Page {answer.block.page} {page_doubts[Doubt(answer.doubt)]}": None
            for answer in doubts
            if answer.doubt in page_doubts
        }
        count = sum(answer.doubt not in page_doubts for answer in doubts)
        return " · ".join([*summaries, *[f"{count} answer{'s' * (count > 1)} to read"] * bool(count)])

    @property
    def repeated_pages(self) -> dict[str, list[ScannedPage]]:
        """The answer sheets that were scanned more than once, by label."""
        labels = dict.fromkeys(block.page for block in self.layout)
        return {label: self.pages[label] for label in labels if len(self.pages.get(label, ())) > 1}

    @property
    def is_blank(self) -> bool:
        return not any(answer.text or answer.doubt for answer in self.answers)

    @property
    def needs_review(self) -> bool:
        is_unconfirmed_blank = self.is_blank and self.attempt.is_printed
        is_unnamed = self.attempt.enrollment.is_staff
        return is_unconfirmed_blank or is_unnamed or any(answer.doubt for answer in self.answers)

    @cached_property
    def answers(self) -> list[BlockAnswer]:
        answers = [self._read_block(block) for block in self.layout]
        changes, errors = self.diff_answers({answer.block.name: answer.text for answer in answers})
        for index, answer in enumerate(answers):
            field = self.fields[answer.block.column]
            if answer.doubt:
                continue
            if answer.text and field.column in errors:
                answers[index] = answer._replace(doubt=Doubt.MALFORMED)
            elif (
                not self.attempt.is_printed
                and field.field in changes
                and answer.text != self.get_entered_text(answer.block)
            ):
                answers[index] = answer._replace(doubt=Doubt.DIFFERENT)
        return answers

    def diff_answers(self, texts: Mapping[str, str]) -> tuple[dict[str, Answer], dict[str, str]]:
        """Return `CellReader.diff_answers` for `texts`, which has the text of every block by name."""
        texts_by_column = defaultdict(list)
        for block in self.layout:
            texts_by_column[block.column].append(texts[block.name].strip())
        cells = [
            (self.fields[column], _join_texts(self.fields[column], row))
            for column, row in texts_by_column.items()
        ]
        return self.reader.diff_answers(cells, self.entered)

    def get_entered_text(self, block: SheetBlock) -> str:
        """Return the text of `block` in the answers that are already stored."""
        field = self.fields[block.column]
        answer = self.entered.get(field.field)
        if not block.element:
            return format_answer_cell(field, answer)
        value = "".join(to_answer_list(answer)[block.element - 1 : block.element])
        return field.letters.get(value, value)

    def _read_block(self, block: SheetBlock) -> BlockAnswer:
        pages, field = self.pages.get(block.page, []), self.fields[block.column]
        if len(pages) != 1:
            return BlockAnswer(block, None, doubt=Doubt.REPEATED if pages else Doubt.MISSING)
        [page] = pages
        value, doubt = BlockReading(*page.readings.get(block.name, ("", Doubt.UNREAD)))
        if field.answer_type.is_marked_by_staff and (value or doubt):
            # Staff see the image when they mark it. A mark or words that they have typed stay.
            return BlockAnswer(block, page, self.get_entered_text(block) or WRITTEN_ANSWER)
        if doubt or not value:
            return BlockAnswer(block, page, doubt=doubt)
        if block.kind == "written":
            return BlockAnswer(block, page, doubt=Doubt.HANDWRITTEN)
        if block.kind == "number":
            return BlockAnswer(block, page, self._format_number(field, value))
        return BlockAnswer(block, page, "".join(field.printed_letters[int(index)] for index in value.split()))

    def _format_number(self, field: AnswerField, value: str) -> str:
        """Return the bubbled `value` as text that every number format of a course reads as that number."""
        digits = value.lstrip("-<")
        whole, point, fraction = digits.partition(".")
        text = f"{value.removesuffix(digits)}{whole.lstrip('0') or '0'}{point}{fraction}"
        # Typed, 1.500 can mean 1500. The point's bubble is always a decimal point.
        parsed = self.reader.get_problem(field).parse_answer(field.part, text)
        return f"{text}0" if len(fraction) == 3 and parsed.value != float(text.lstrip("<")) else text


def _join_texts(field: AnswerField, texts: list[str]) -> Answer:
    """Return the cell of `field` whose blocks hold `texts`."""
    if field.answer_type.has_entry_box_per_field:
        return texts
    if not field.answer_type.has_field_per_element or not any(texts):
        return texts[0]
    return "".join("-" if text in ("", ILLEGIBLE) else text for text in texts)


def load_scanned_papers(attempts: Collection[Attempt], reader: CellReader) -> list[ScannedPaper]:
    ids = [attempt.pk for attempt in attempts]
    # Read after `attempts`, so that a concurrent entry shows as a revision conflict.
    fields, layouts, entered = load_answer_fields(ids), load_sheet_layouts(ids), load_entered_answers(ids)
    if not fields.keys() >= layouts.keys() >= set(ids):
        raise Attempt.DoesNotExist(f"one of the papers {ids} was discarded during the request")
    pages: dict[int | None, dict[str, list[ScannedPage]]] = defaultdict(dict)
    for page in ScannedPage.objects.filter(attempt__in=ids, status=ScannedPage.Status.MATCHED).order_by("pk"):
        pages[page.attempt_id].setdefault(page.label, []).append(page)
    return [
        ScannedPaper(
            attempt,
            reader,
            {field.column: field for field in fields[attempt.pk]},
            layouts[attempt.pk],
            pages[attempt.pk],
            entered[attempt.pk],
        )
        for attempt in attempts
    ]
