"""The answer sheet template: a row for each paper, with the answers entered so far."""

from collections.abc import Iterator
from itertools import batched

from django.db.models import QuerySet

from quizzes.gradebook.queries.scores import get_entries_by_id
from quizzes.models import Attempt, Enrollment, Quiz
from quizzes.paper_exams.queries import (
    build_sheet_columns,
    get_papers,
    list_ids_in_print_order,
    load_answer_fields,
    load_entered_answers,
)
from quizzes.paper_exams.tables.cells import NO_SUCH_PART, format_answer_cell

BATCH_SIZE = 500


def iter_template_rows(quiz: Quiz, students: QuerySet[Enrollment]) -> Iterator[list[str]]:
    papers = get_papers(quiz, students)
    columns = build_sheet_columns(papers, get_entries_by_id([quiz]).values())
    headings = [f"Q{column} {label}".strip() for column, label in columns.items()]
    yield ["Code", "Name", "Student ID", "Section", *headings]
    for batch in batched(list_ids_in_print_order(papers), BATCH_SIZE):
        attempts = Attempt.objects.select_related("enrollment__section").in_bulk(batch)
        answer_fields, entered = load_answer_fields(batch), load_entered_answers(batch)
        for pk in batch:
            student = attempts[pk].enrollment
            cells = {
                answer_field.column: format_answer_cell(answer_field, entered[pk].get(answer_field.field))
                for answer_field in answer_fields[pk]
            }
            yield [
                attempts[pk].paper_code,
                str(student),
                student.student_id,
                str(student.section or ""),
                *(cells.get(column, NO_SUCH_PART) for column in columns),
            ]
