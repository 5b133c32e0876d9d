"""View models of a problem, editable or marked, for the problem_cards template tag."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from django.http import JsonResponse, QueryDict

from engine.api import (
    Answer,
    Answers,
    CompiledProblem,
    ExactValues,
    InputNote,
    Mark,
    Question,
    Remarks,
    Solution,
    Statement,
    UploadLimits,
    Variant,
    Verdict,
    add_aria_label,
)
from quizzes.attempts.queries.answers import build_field_name, is_blank, to_answer_list
from quizzes.banks.queries.compiled_problems import list_answerable_parts
from quizzes.banks.queries.points import allocate_hundredths
from quizzes.paper_exams.queries import count_input_boxes, format_part_letter
from quizzes.web.input_notes import build_input_note


class VerdictBadge(NamedTuple):
    label: str
    icon: str
    tone: str


BADGES = {
    Verdict.CORRECT: VerdictBadge("Correct", "check-circle-fill", "good"),
    Verdict.FOLLOW_THROUGH: VerdictBadge("Follows from your earlier answer", "arrow-return-right", "good"),
    Verdict.INCORRECT: VerdictBadge("Incorrect", "x-circle-fill", "bad"),
    Verdict.UNREADABLE: VerdictBadge("Could not be read", "question-circle-fill", "warn"),
    Verdict.BLANK: VerdictBadge("Not answered", "dash-circle", "plain"),
    Verdict.FOR_STAFF: VerdictBadge("Waiting to be marked", "hourglass-split", "plain"),
}
PARTLY_CORRECT = VerdictBadge("Partly correct", "circle-half", "warn")
MARKED_BY_STAFF = VerdictBadge("Marked by staff", "person-check-fill", "accent")


class PartResult(NamedTuple):
    """The points and verdict of one part."""

    points: Decimal | float | None  # None until staff mark it
    verdict: str
    mistake: str | None = None
    by_staff: bool = False
    comment: str = ""
    applied_rubric: Mapping[str, Any] = {}


class AnswerInput(NamedTuple):
    """One input of an answer: its value and the parser's note on it."""

    id: str
    text: str
    note: str = ""
    is_unreadable: bool = False
    note_html: str = ""


class UploadTarget(NamedTuple):
    url: str
    limits: UploadLimits


@dataclass(slots=True)
class PartCard:
    question: Question
    name: str
    kind: str
    field: str
    id: str
    letter: str
    worth: Decimal
    selected_values: list[str]
    is_blank: bool
    boxes: list[AnswerInput]
    hints: tuple[str, ...] = ()
    result: PartResult | None = None
    badge: VerdictBadge | None = None
    mistake: str = ""
    feedback_html: str = ""
    solution: Solution | None = None
    working_url: str = ""  # set if the worked solution is loaded lazily
    review_request_url: str = ""
    scan_html: str = ""  # the part's blocks on a scanned answer sheet
    upload: UploadTarget | None = None  # set for an upload part of an open attempt
    action: str = ""  # name of a template to render below the part
    extra: Any = None  # data for that template

    @property
    def box(self) -> AnswerInput:
        return self.boxes[0]

    @property
    def rows(self) -> list[tuple[str, list[AnswerInput]]]:
        """The heading and inputs of each row of a table, a matching or an ordering."""
        headings = self.question.rows or [f"{number}." for number in range(1, len(self.boxes) + 1)]
        width = len(self.boxes) // len(headings)
        return [
            (add_aria_label(text), self.boxes[row * width :][:width]) for row, text in enumerate(headings)
        ]

    @property
    def columns(self) -> list[str]:
        return [add_aria_label(heading) for heading in self.question.columns]

    @property
    def progress(self) -> str:
        if any(box.is_unreadable for box in self.boxes):
            return "unreadable"
        if self.is_blank:
            return "not answered"
        return "answered" if all(box.text.strip() for box in self.boxes) else "partly answered"


@dataclass(slots=True)
class ProblemCard:
    position: int
    title: str
    statement: Statement
    parts: list[PartCard] = field(default_factory=list)
    steps: list[PartCard] = field(default_factory=list)  # optional working, which earns no mark
    is_editable: bool = True
    read_url: str = ""
    data_url: str = ""
    figures_html: str = ""
    action: str = ""  # name of a template to render below the parts
    extra: Any = None  # data for that template

    @property
    def worth(self) -> Decimal:
        return sum((part.worth for part in self.parts), Decimal(0))

    @property
    def progress(self) -> str:
        states = {part.progress for part in self.parts}
        if "unreadable" in states:
            return "unreadable"
        return states.pop() if len(states) == 1 else "partly answered"

    @property
    def earned(self) -> float | None:
        results = [part.result for part in self.parts if part.result]
        return sum(float(result.points or 0) for result in results) if results else None


def build_problem_card(
    problem: CompiledProblem,
    variant: Variant,
    answers: Answers | None = None,
    *,
    position: int = 1,
    points: Decimal | None = None,
    hints: bool = False,
    exact_values: ExactValues | None = None,
    marking_version: CompiledProblem | None = None,
) -> ProblemCard:
    """Return an editable card whose inputs hold `answers`. `points` defaults to the sum of the weights.

    Part weights come from `marking_version`, in which a part may be absent.
    """
    card = ProblemCard(position, problem.spec.title, problem.render_statement(variant, exact_values))
    if points is None:
        points = Decimal(sum(part.points for part in problem.parts))
    shares = allocate_hundredths(points, (marking_version or problem).parts)

    def build_part_card(question: Question, html_id: str, letter: str, hundredths: int) -> PartCard:
        name = question.part.name
        answer = (answers or {}).get(name)
        return PartCard(
            question,
            name,
            kind=question.part.kind,
            field=build_field_name(position, name),
            id=html_id,
            letter=letter,
            worth=Decimal(hundredths) / 100,
            selected_values=to_answer_list(answer),
            is_blank=is_blank(answer),
            boxes=_build_inputs(problem, variant, question, answer, html_id),
            hints=question.hints_html if hints else (),
        )

    card.parts = [
        build_part_card(
            question, f"p{position}-{index + 1}", format_part_letter(index), shares.get(question.part.name, 0)
        )
        for index, question in enumerate(card.statement.questions)
    ]
    card.steps = [
        build_part_card(question, f"p{position}-step{index + 1}", "", 0)
        for index, question in enumerate(card.statement.steps)
    ]
    return card


def build_marked_card(
    problem: CompiledProblem,
    variant: Variant,
    answers: Answers,
    *,
    position: int = 1,
    points: Decimal | None = None,
    results: Mapping[str, PartResult] | None = None,
    remarks: Remarks | None = None,
    solutions: bool = True,
    withheld: Collection[str] = (),
    marking_version: CompiledProblem | None = None,
    working_url: str = "",
) -> ProblemCard:
    """Return a read-only marked card. Mark `answers` unless stored `results` and `remarks` are passed.

    `marking_version` is a corrected version that supplies marks and solutions. `withheld` names parts that
    get no solution. If `working_url` is set, the worked solutions of correct numeric answers are
    loaded lazily from it.
    """
    exact_values = problem.compute_exact_values(variant)
    card = build_problem_card(
        problem,
        variant,
        answers,
        position=position,
        points=points,
        exact_values=exact_values,
        marking_version=marking_version,
    )
    card.is_editable = False
    marking_version = marking_version or problem
    if results is None:
        remarks = {}
        results = build_part_results(card, marking_version.mark_answers([variant], [answers], [remarks])[0])
    explained = [
        part for part in card.parts if solutions and part.name in results and part.name not in withheld
    ]
    feedback = (
        marking_version.render_feedback(variant, answers, remarks) if len(explained) < len(card.parts) else {}
    )
    attach_results(card, marking_version, results, feedback)
    if explained:
        deferred_parts = [
            part.name for part in explained if working_url and _can_defer_solution(part, marking_version)
        ]
        explanation = marking_version.build_explanation(
            variant, answers, remarks, deferred_parts, exact_values if marking_version is problem else None
        )
        if marking_version.numeric.keys().isdisjoint(withheld):  # figures are rendered from the numeric keys
            card.figures_html = explanation.figures_html
        for part in explained:
            part.solution = explanation.solutions[part.name]
            part.feedback_html = part.solution.feedback_html
            part.working_url = f"{working_url}{part.name}/" if part.name in deferred_parts else ""
    return card


def build_part_results(card: ProblemCard, marks: Mapping[str, Mark]) -> dict[str, PartResult]:
    return {
        part.name: PartResult(round(float(part.worth) * 100 * mark.credit) / 100, mark.verdict, mark.mistake)
        for part in card.parts
        if (mark := marks.get(part.name))
    }


def attach_results(
    card: ProblemCard,
    marking_version: CompiledProblem,
    results: Mapping[str, PartResult],
    feedback: Mapping[str, str],
) -> None:
    for part in card.parts:
        if result := results.get(part.name):
            part.result, part.badge = result, _get_badge(result, part.worth)
            part.mistake = marking_version.mistakes.get(result.mistake or "", "")
            part.feedback_html = feedback.get(part.name, "")


def build_parse_response(problem: CompiledProblem, variant: Variant, query: QueryDict) -> JsonResponse:
    """Return the JSON response of a card's `read_url`: how the "text" in `query` is parsed."""
    name = query.get("part", "")
    part = next((part for part in list_answerable_parts(problem) if part.name == name), None)
    note = build_input_note(problem, variant, part, query.get("text", "")) if part else InputNote("")
    typeset = {"html": note.html} if note.html else {}
    return JsonResponse({"note": note.text, "unreadable": note.is_unreadable, **typeset})


def _can_defer_solution(part: PartCard, marking_version: CompiledProblem) -> bool:
    is_correct = part.result is not None and part.result.verdict in {Verdict.CORRECT, Verdict.FOLLOW_THROUGH}
    return is_correct and part.name in marking_version.numeric and marking_version.has_working(part.name)


def _get_badge(result: PartResult, worth: Decimal) -> VerdictBadge:
    if result.by_staff:
        return MARKED_BY_STAFF
    if result.verdict == Verdict.INCORRECT and 0 < (result.points or 0) < float(worth):
        return PARTLY_CORRECT
    return BADGES[Verdict(result.verdict)]


def _build_inputs(
    problem: CompiledProblem, variant: Variant, question: Question, answer: Answer | None, html_id: str
) -> list[AnswerInput]:
    texts = enumerate(islice(chain(to_answer_list(answer), repeat("")), count_input_boxes(question)), 1)
    return [
        AnswerInput(f"{html_id}-{index}", text, *build_input_note(problem, variant, question.part, text))
        if text
        else AnswerInput(f"{html_id}-{index}", text)
        for index, text in texts
    ]
