"""Typeset the papers of a quiz, each with its answer sheets, or their keys."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.db.models import Prefetch

from engine.api import build_data_rows
from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.attempts.views.overview import render_instructions
from quizzes.banks.queries.compiled_problems import get_displayed_problem, get_marking_problem
from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import Attempt, AttemptItem, Quiz
from quizzes.paper_exams.page_geometry import PageId
from quizzes.paper_exams.queries import AnswerField, load_answer_fields, load_sheet_layouts
from quizzes.paper_exams.tables import CellReader, format_answer_cell
from quizzes.paper_exams.typesetting.document import Document, TypesettingError
from quizzes.paper_exams.typesetting.literals import quote_string, write_array
from quizzes.paper_exams.typesetting.paper_forms import write_paper_forms
from quizzes.tabular.writing import Rows
from quizzes.templatetags.problem_card import get_type_macros
from quizzes.templatetags.site import format_points
from quizzes.web.cards import build_problem_card

# QR codes are built before a paper's length is known, so a longer paper is typeset again with more.
PAGE_LIMITS = (12, 120, 1200)


def typeset_papers(quiz: Quiz, attempt_ids: Sequence[int], page_size: str, *, keys: bool = False) -> bytes:
    """Return the papers `attempt_ids` as a PDF, or their keys. The papers must have their sheet layouts."""
    items = Prefetch("items", AttemptItem.objects.order_by("position"))
    attempts = (
        Attempt.objects.select_related("enrollment__section").prefetch_related(items).in_bulk(attempt_ids)
    )
    for page_limit in PAGE_LIMITS:
        with TemporaryDirectory() as directory:
            writer = _PaperWriter(Document(Path(directory), page_size), quiz, attempt_ids, page_limit)
            write = writer.write_key if keys else writer.write_paper
            writer.document.statements += (write(attempts[pk]) for pk in attempt_ids)
            try:
                return writer.document.compile_pdf()
            except TypesettingError as error:
                if "page limit exceeded" not in str(error):
                    raise
    raise TypesettingError(f"a paper has more than {PAGE_LIMITS[-1]} pages")


class _PaperWriter:
    """Its `write_` methods return Typst code that calls the functions of `paper.typ`."""

    def __init__(self, document: Document, quiz: Quiz, attempt_ids: Sequence[int], page_limit: int) -> None:
        self.document, self.quiz, self.page_limit = document, quiz, page_limit
        self.entries = get_entries_by_id([quiz])
        self.reader = CellReader(self.entries)
        self.answer_fields, self.layouts = load_answer_fields(attempt_ids), load_sheet_layouts(attempt_ids)
        self.instructions = document.convert_html(render_instructions(quiz.instructions))
        self.max_points = quiz.max_points

    def write_paper(self, attempt: Attempt) -> str:
        quiz, blocks, items = self.quiz, self.layouts[attempt.pk], attempt.items.all()
        fields = {field.column: field for field in self.answer_fields[attempt.pk]}
        page_id = PageId(quiz.pk, attempt.paper_code, "")
        forms = write_paper_forms(
            self.document, page_id, quiz.title, _describe_owner(attempt), blocks, fields, self.page_limit
        )
        limit = build_attempt_policy(quiz, float(attempt.enrollment.time_multiplier), None).time_limit
        facts = [
            ", ".join(filter(None, [quiz.course.title, quiz.course.term])),
            _format_count(len(items), "problem"),
            _format_count(self.max_points, "point"),
            *([f"{round(limit.total_seconds() / 60)} minutes"] if limit else []),
        ]
        problems = "\n".join(self._write_problem(item, fields.values()) for item in items)
        return (
            f"typeset-paper({forms}, {{\n"
            f"block(text(size: 16pt, strong({quote_string(quiz.title)})))\n"
            f"par({quote_string(' · '.join(facts))})\n{self.instructions}\n"
            "par(strong[Give every answer on the answer sheets at the end. Only those are marked.])\n"
            f"{problems}\n}})"
        )

    def _write_problem(self, item: AttemptItem, fields: Iterable[AnswerField]) -> str:
        entry, convert = self.entries[item.entry_id], self.document.convert_html
        card = build_problem_card(
            get_displayed_problem(entry),
            item.variant,
            position=item.position,
            points=entry.slot.worth,
            marking_version=get_marking_problem(entry),
        )
        fields_by_part = {field.part: field for field in fields if field.position == item.position}
        parts = []
        for part in card.parts:
            field = fields_by_part[part.name]
            options = (
                f'("{field.letters[option.value]}", {convert(option.html)})'
                for option in sorted(
                    part.question.options, key=lambda option: field.letters.get(option.value, "")
                )
                if option.value in field.letters and not part.question.plot  # a plot letters its own points
            )
            response = convert(
                get_type_macros(part.kind).render_paper(part),  # type: ignore[attr-defined]
                field.column if field.answer_type.has_field_per_element else "",
            )
            parts.append(
                f'part("{field.column}", "{format_points(part.worth)} pt", '
                f"{convert(part.question.prompt_html)}, {write_array(options)}, {response}, "
                f"has-figures: {str(any(option.is_figure for option in part.question.options)).lower()})"
            )
        title, points = quote_string(f"{card.position}. {card.title}"), _format_count(card.worth, "point")
        exhibits = card.statement.exhibits_html
        if ' data-excerpt"' in exhibits:
            exhibits += _render_data_table(build_data_rows(get_displayed_problem(entry), item.variant))
        statement = f"{convert(card.statement.text_html)}, {convert(exhibits)}"
        return f'problem({title}, "{points}", {statement}, {write_array(parts)})'

    def write_key(self, attempt: Attempt) -> str:
        title = quote_string(f"Key · {_describe_owner(attempt) or 'Spare paper'} · {self.quiz.title}")
        problems = (
            self._write_problem_key(item, self.answer_fields[attempt.pk]) for item in attempt.items.all()
        )
        return f"typeset-key({title}, {quote_string(attempt.paper_code)}, {write_array(problems)})"

    def _write_problem_key(self, item: AttemptItem, fields: Iterable[AnswerField]) -> str:
        """Use the marking version of `item`, to reflect regrades."""
        problem = get_marking_problem(self.entries[item.entry_id])
        solutions = problem.build_explanation(item.variant, {}).solutions
        labels = {part.name: part.label for part in problem.parts}
        fields = [field for field in fields if field.position == item.position and field.part in labels]
        has_options = any(field.options for field in fields)
        [answers] = (
            problem.simulate_answers([item.variant], np.random.default_rng(0)) if has_options else [{}]
        )
        rows = []
        for field in fields:
            solution = solutions[field.part]
            if field.answer_type.is_marked_by_staff:
                answer = self.document.convert_html(solution.working_html)
            else:
                text = format_answer_cell(field, answers[field.part]) if field.options else solution.key_text
                answer = f"strong({quote_string(text)})"
            points = format_points(self.reader.get_max_points(field))
            rows.append(f'("{field.column}", {quote_string(labels[field.part])}, "{points} pt", {answer})')
        return f"({quote_string(f'{item.position}. {problem.spec.title}')}, {write_array(rows)})"


def _render_data_table(rows: Rows) -> str:
    head, *body = ("".join(f"<td>{escape(str(value))}</td>" for value in row) for row in rows)
    numbered_rows = "".join(f"<tr><td>{number}</td>{cells}</tr>" for number, cells in enumerate(body, 1))
    return f"<table><thead><tr><td></td>{head}</tr></thead>{numbered_rows}</table>"


def _describe_owner(attempt: Attempt) -> str:
    """Return the name, ID and section of the student of `attempt`, or "" for a spare paper."""
    student = attempt.enrollment
    if student.is_staff:
        return ""
    return " · ".join(str(value) for value in (student, student.student_id, student.section) if value)


def _format_count(count: Decimal | int, noun: str) -> str:
    return f"{format_points(count)} {noun}{'s' * (count != 1)}"
