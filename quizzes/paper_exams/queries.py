"""Queries for a quiz's printed papers, their answer fields, and the entered answers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from django.db.models import QuerySet

from engine.api import Answer, AnswerType, Question, get_answer_type
from quizzes.accounts.queries.search import normalize_search_text
from quizzes.attempts.queries.answers import build_field_name
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.exceptions import BusinessRuleError
from quizzes.models import (
    Attempt,
    AttemptItem,
    Course,
    Enrollment,
    Job,
    Paper,
    Quiz,
    Role,
    ScannedPage,
    SlotProblem,
)
from quizzes.paper_exams.page_geometry import SheetBlock
from quizzes.permissions import STAFF, get_visible_scan_uploads, get_visible_students


class AnswerField(NamedTuple):
    """The position and layout of the answer to one part of one paper."""

    column: str  # as printed: "2b"
    position: int
    entry_id: int
    part: str
    kind: str
    size: int = 1  # number of cells, rows or ordering positions
    options: Sequence[str] = ()  # option values, in printed order

    @property
    def field(self) -> str:
        return build_field_name(self.position, self.part)

    @property
    def answer_type(self) -> AnswerType:
        return get_answer_type(self.kind)

    @property
    def letters(self) -> dict[str, str]:
        """The letter printed beside each option, by value. Model B is always B."""
        if all(len(value) == 1 and value.isalpha() for value in self.options):
            return {value: value.upper() for value in self.options}
        return dict(zip(self.options, ascii_uppercase, strict=False))

    @property
    def printed_letters(self) -> list[str]:
        """The letters in the order of the answer sheet's bubbles."""
        return sorted(self.letters.values())


def format_part_letter(index: int) -> str:
    return ascii_lowercase[index % 26] * (index // 26 + 1)


def get_column_sort_key(column: str) -> tuple[int, int, str]:
    number = column.rstrip(ascii_lowercase)
    return int(number), len(column), column


def count_input_boxes(question: Question) -> int:
    """Return the number of text or select inputs of `question`. Ticked options count as none."""
    return get_answer_type(question.part.kind).count_fields(question)


def build_answer_fields(item: AttemptItem) -> list[AnswerField]:
    problem = get_displayed_problem(item.entry)
    answer_fields = [
        AnswerField(
            f"{item.position}{format_part_letter(index)}", item.position, item.entry_id, part.name, part.kind
        )
        for index, part in enumerate(problem.parts)
    ]
    if not any(answer_field.answer_type.has_variable_layout for answer_field in answer_fields):
        return answer_fields
    return [
        answer_field._replace(
            size=count_input_boxes(question) or 1, options=[option.value for option in question.options]
        )
        for answer_field, question in zip(
            answer_fields, problem.render_statement(item.variant).questions, strict=True
        )
    ]


def get_papers(quiz: Quiz, students: QuerySet[Enrollment]) -> QuerySet[Attempt]:
    return quiz.papers.filter(enrollment__in=students.values("pk"))


def filter_students_without_papers(quiz: Quiz, students: QuerySet[Enrollment]) -> QuerySet[Enrollment]:
    return students.exclude(pk__in=quiz.papers.values("enrollment"))


def list_ids_in_print_order(papers: QuerySet[Attempt]) -> list[int]:
    """Return the ids of `papers` by section and then by name, the order of printouts and answer sheets."""
    names = "enrollment__section__name", "enrollment__family_name", "enrollment__given_name"
    rows = papers.values_list(*names, "pk")
    return [
        row[-1]
        for row in sorted(
            rows, key=lambda row: (normalize_search_text(f"{row[0] or ''}\t{row[1]}\t{row[2]}"), row[3])
        )
    ]


def normalize_code(submitted_text: str) -> str:
    return "".join(filter(str.isalnum, submitted_text)).upper()


def load_answer_fields(attempt_ids: Collection[int]) -> dict[int, list[AnswerField]]:
    rows = Paper.objects.filter(attempt__in=attempt_ids).values_list("attempt", "spaces")
    return {pk: [AnswerField(*answer_field) for answer_field in answer_fields] for pk, answer_fields in rows}


def load_entered_answers(attempt_ids: Collection[int]) -> dict[int, dict[str, Answer]]:
    """Return the stored answers of `attempt_ids`, by attempt id and then by field name."""
    entered: dict[int, dict[str, Answer]] = defaultdict(dict)
    items = AttemptItem.objects.filter(attempt__in=attempt_ids, attempt__revision__gt=0)
    for pk, position, answers in items.values_list("attempt", "position", "answers"):
        entered[pk].update((build_field_name(position, part), answer) for part, answer in answers.items())
    return entered


def build_sheet_columns(papers: QuerySet[Attempt], entries: Iterable[SlotProblem]) -> dict[str, str]:
    """Map each column of `papers`, in order, to its part's label, or to "" if the papers' labels differ."""
    parts = {entry.pk: get_displayed_problem(entry).parts for entry in entries}
    labels = defaultdict(set)
    assigned_entries = AttemptItem.objects.filter(attempt__in=papers.values("pk")).values_list(
        "position", "entry"
    )
    for position, entry_id in assigned_entries.distinct():
        for index, part in enumerate(parts[entry_id]):
            labels[f"{position}{format_part_letter(index)}"].add(part.label)
    return {
        column: labels[column].pop() if len(labels[column]) == 1 else ""
        for column in sorted(labels, key=get_column_sort_key)
    }


def load_sheet_layouts(attempt_ids: Collection[int]) -> dict[int, list[SheetBlock]]:
    rows = Paper.objects.filter(attempt__in=attempt_ids).values_list("attempt", "layout")
    return {pk: [SheetBlock(*block) for block in layout] for pk, layout in rows}


def get_spare_papers(quiz: Quiz) -> QuerySet[Attempt]:
    """Return the papers that name no student yet. Each belongs to the member of staff who made it."""
    return quiz.papers.exclude(enrollment__role=Role.STUDENT)


def get_scannable_papers(actor: Enrollment, quiz: Quiz) -> QuerySet[Attempt]:
    """Return the spare papers, and those of the students that `actor` may see."""
    return get_papers(quiz, get_visible_students(actor, with_dropped=True)) | get_spare_papers(quiz)


def get_next_number(quiz: Quiz, enrollment: Enrollment) -> int:
    """Return the `number` for a further unentered paper of `enrollment`: 0, unless another paper has it."""
    numbers = set(quiz.attempts.filter(enrollment=enrollment).values_list("number", flat=True))
    return max(numbers) + 1 if 0 in numbers else 0


def get_job_actor(job: Job, quiz: Quiz) -> Enrollment:
    """Return the enrollment that started `job`. Raise BusinessRuleError if it is no longer staff."""
    staff = quiz.course.enrollments.filter(role__in=STAFF, dropped=False, user__isnull=False)
    if (actor := staff.filter(user=(job.parent or job).started_by_id).first()) is None:
        raise BusinessRuleError("Whoever uploaded this no longer teaches the course.")
    return actor


def get_review_queue(actor: Enrollment, quiz: Quiz) -> QuerySet[Attempt]:
    """Return the scanned papers that wait for a decision by `actor`, in a stable order."""
    papers = get_scannable_papers(actor, quiz).filter(paper__scan_status=Paper.ScanStatus.REVIEW)
    return papers.select_related("enrollment").order_by("pk")


def get_unmatched_pages(actor: Enrollment, quiz: Quiz) -> QuerySet[ScannedPage]:
    uploads = get_visible_scan_uploads(actor, quiz)
    return ScannedPage.objects.filter(upload__in=uploads, status=ScannedPage.Status.UNMATCHED).order_by("pk")


def get_default_page_size(course: Course) -> str:
    return "letter" if str(course.zone).startswith(("America/", "US/", "Canada/")) else "a4"
