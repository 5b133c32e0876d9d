"""Views of a submitted attempt: its receipt and, after release, its marks and solutions."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET
from django_htmx.http import HttpResponseClientRefresh

from engine.api import Answers, get_answer_type, parse_file_references
from quizzes.attempts.queries.answers import get_saved_answers, is_blank
from quizzes.attempts.queries.attempts import has_late_saves, list_items
from quizzes.attempts.queries.release import get_retry_limit
from quizzes.attempts.queries.visibility import (
    AttemptVisibility,
    get_attempt_visibility,
    get_visible_answers,
    get_withheld_parts,
)
from quizzes.banks.queries.compiled_problems import get_displayed_problem, get_marking_problem
from quizzes.gradebook.queries.marks import AttemptMarks, get_attempt_marks
from quizzes.gradebook.queries.retry_offers import list_retry_offers
from quizzes.gradebook.queries.review_requests import get_review_requests
from quizzes.gradebook.queries.scores import MISSING, EffectiveScore, compute_effective_score
from quizzes.models import Attempt, AttemptItem, Slot
from quizzes.paper_exams.queries import format_part_letter
from quizzes.paper_exams.scan_crops import render_part_crops
from quizzes.permissions import get_user_attempt_or_404
from quizzes.templatetags.problem_card import get_type_macros
from quizzes.web.cards import PartResult, ProblemCard, build_marked_card, build_problem_card
from quizzes.web.requests import AuthenticatedRequest

PROBLEM_NOTES_TEMPLATE = "attempts/_problem_notes.html"


class ReceiptProblem(NamedTuple):
    position: int
    title: str
    lines: list[tuple[str, str, str]]  # each part's letter, label and answer


def build_attempt_cards(
    attempt: Attempt,
    items: Sequence[AttemptItem],
    marks: AttemptMarks | None,
    *,
    solutions: bool = True,
    withheld: Mapping[int, Collection[str]] | None = None,
    attempt_url: str = "",
) -> list[ProblemCard]:
    """Return a read-only card for each of `items`, marked if `marks` is set. Its `extra` is the item.

    `withheld` names the parts that get no solution, by item position. If `attempt_url` is set, the
    worked solutions of correct answers are loaded lazily from URLs under it.
    """
    saved = get_saved_answers(attempt) if attempt.is_open else {}
    scan_crops = render_part_crops(attempt) if attempt.paper_code else {}
    cards = []
    for item in items:
        problem, answers = get_displayed_problem(item.entry), saved.get(item.position, item.answers)
        position, points, marking_version = (
            item.position,
            item.entry.slot.worth,
            get_marking_problem(item.entry),
        )
        if marks is None:
            card = build_problem_card(
                problem,
                item.variant,
                answers,
                position=position,
                points=points,
                marking_version=marking_version,
            )
        else:
            card = build_marked_card(
                problem,
                item.variant,
                answers,
                position=position,
                points=points,
                results={
                    name: PartResult(
                        mark.points,
                        mark.verdict,
                        mark.mistake,
                        bool(mark.override),
                        mark.comment,
                        mark.override.applied_rubric if mark.override else {},
                    )
                    for name, mark in marks[position].items()
                },
                remarks=marks[position].remarks,
                solutions=solutions,
                withheld=(withheld or {}).get(position, ()),
                marking_version=marking_version,
                working_url=attempt_url and f"{attempt_url}problems/{position}/working/",
            )
        card.is_editable, card.extra = False, item
        for part in card.parts:
            part.scan_html = scan_crops.get(part.field, "")
        if marks and (item.hint_costs or item.entry.slot.treatment != Slot.Treatment.MARKED):
            card.action = PROBLEM_NOTES_TEMPLATE
        cards.append(card)
    return cards


def render_review(
    request: AuthenticatedRequest, attempt: Attempt, visibility: AttemptVisibility
) -> HttpResponse:
    quiz, actor, items = attempt.quiz, attempt.enrollment, list_items(attempt)
    actor.course = quiz.course
    answers = [
        item.answers.get(part.name) for item in items for part in get_displayed_problem(item.entry).parts
    ]
    context = {
        "actor": actor,
        "quiz": quiz,
        "attempt": attempt,
        "visibility": visibility,
        "part_count": len(answers),
        "answered_count": sum(not is_blank(answer) for answer in answers),
        "has_late_saves": has_late_saves(attempt),
    }
    is_graded = attempt.state == Attempt.State.GRADED
    marks = get_attempt_marks(attempt, items) if visibility.marks and is_graded else None
    if marks is None:
        receipt_problems = [
            _build_receipt_problem(item, get_visible_answers(attempt, item, visibility)) for item in items
        ]
        return render(request, "attempts/receipt.html", context | {"receipt_problems": receipt_problems})
    withheld = get_withheld_parts(attempt, items) if visibility.solutions else {}
    cards = build_attempt_cards(
        attempt,
        items,
        marks,
        solutions=visibility.solutions,
        withheld=withheld,
        attempt_url="" if "worked" in request.GET else attempt.get_absolute_url(),
    )
    total = MISSING
    if not actor.is_staff:
        _attach_review_requests(attempt, cards)
        total = compute_effective_score(quiz, actor)
        score = next(
            (attempt_score for attempt_score in total.attempts if attempt_score.attempt_id == attempt.pk),
            None,
        )
        context |= {"total": total, "score": score}
    if get_retry_limit(quiz) or total.has_retries:
        context |= _attach_retry_offers(attempt, cards, total)
    context |= {
        "cards": cards,
        "earned_points": sum(card.earned or 0 for card in cards),
        "max_points": sum(card.worth for card in cards),
        "is_withholding": bool(withheld),
    }
    return render(request, "attempts/review.html", context)


@require_GET
def show_worked_solution(
    request: AuthenticatedRequest, attempt_id: int, position: int, part: str
) -> HttpResponse:
    """Return the worked solution of `part` at `position`, or 404 if the review page withholds it."""
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    items = [item for item in list_items(attempt) if item.position == position]
    is_shown = attempt.state == Attempt.State.GRADED and get_attempt_visibility(attempt).solutions
    if is_shown and (marks := get_attempt_marks(attempt, items)):
        [card] = build_attempt_cards(attempt, items, marks, withheld=get_withheld_parts(attempt, items))
        for part_card in card.parts:
            if part_card.name == part and part_card.solution:
                return HttpResponse(part_card.solution.working_html)
    raise Http404


def _attach_retry_offers(
    attempt: Attempt, cards: Sequence[ProblemCard], total: EffectiveScore
) -> dict[str, Any]:
    """Add the retries of each problem to `cards`, and return the template context for them."""
    original = attempt.retried_item.attempt if attempt.retried_item else attempt
    original.quiz, original.enrollment = attempt.quiz, attempt.enrollment
    offers = list_retry_offers(original, total)
    for card in cards:
        card.action = PROBLEM_NOTES_TEMPLATE
    gains = (score.retry_gain or 0 for offer in offers for _, score in offer.retries if score)
    return {
        "retry_offers": offers,
        "original_attempt": original,
        "retry_gain": sum(gains),
        "can_retry": any(offer.can_gain for offer in offers),
    }


def _attach_review_requests(attempt: Attempt, cards: Sequence[ProblemCard]) -> None:
    requests = get_review_requests(attempt)
    for card in cards:
        for part in card.parts:
            part.extra = requests.get((card.position, part.name))
            points = part.result.points if part.result else None
            if part.extra:
                part.action = "gradebook/review_request.html"
            elif points is not None and points < part.worth:
                part.review_request_url = reverse(
                    "ask_second_look", args=[attempt.pk, card.position, part.name]
                )


def _build_receipt_problem(item: AttemptItem, answers: Answers) -> ReceiptProblem:
    """Summarize `answers` to `item` as text.

    A whole class loads its receipts at once, so no statement, table or plot is rendered.
    """
    problem = get_displayed_problem(item.entry)
    answer_texts = problem.describe_answers(item.variant, answers)
    lines = []
    for index, part in enumerate(problem.parts):
        texts = answer_texts.get(part.name, [])
        answer = "" if is_blank(texts) else "; ".join(text or "–" for text in texts)
        if get_answer_type(part.kind).is_uploaded and (
            files := parse_file_references(answers.get(part.name))
        ):
            answer = get_type_macros(part.kind).render_file_list(files)  # type: ignore[attr-defined]
        lines.append((format_part_letter(index), part.label, answer))
    for step in problem.steps:
        if not is_blank(texts := answer_texts.get(step.name, [])):
            lines.append(("working", step.label, "; ".join(text or "–" for text in texts)))
    return ReceiptProblem(item.position, problem.spec.title, lines)


def poll_grading_status(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    """Return 204 while grading is pending, then an htmx refresh. The receipt page polls this."""
    is_waiting = get_user_attempt_or_404(request.user, attempt_id).state == Attempt.State.SUBMITTED
    return HttpResponse(status=204) if is_waiting else HttpResponseClientRefresh()
