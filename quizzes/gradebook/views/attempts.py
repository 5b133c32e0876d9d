"""Staff views that show an attempt, its history, and the form that marks a part."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from engine.api import Verdict
from quizzes import permissions
from quizzes.attempts.queries.attempts import list_items
from quizzes.attempts.queries.history import list_attempt_events
from quizzes.attempts.views.review import build_attempt_cards
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.forms.overrides import PartOverrideForm
from quizzes.gradebook.queries.marking_queue import list_frequent_comments, list_manual_grading_groups
from quizzes.gradebook.queries.marks import PartMark, get_attempt_marks
from quizzes.gradebook.queries.review_requests import get_review_requests
from quizzes.gradebook.queries.scores import (
    compute_attempt_score,
    compute_effective_score,
    get_score_decision,
)
from quizzes.gradebook.services.marking_queue import answer_review_request
from quizzes.gradebook.services.overrides import override_part, withdraw_score_decision
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Enrollment, ReviewRequest, Rubric
from quizzes.rubrics.forms import RubricMarkForm
from quizzes.rubrics.queries.markers import filter_own_attempt_ids
from quizzes.rubrics.queries.rubrics import get_rubric
from quizzes.rubrics.services.rubrics import StaleRubricError, require_rubric_version
from quizzes.rubrics.views.answers import build_answer_context
from quizzes.uploads.queries import select_attempt_uploads
from quizzes.web.requests import AuthenticatedRequest

EVENTS_PER_PAGE = 100


@require_GET
def show_attempt(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    actor, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id)
    if attempt.quiz.is_mastery:
        return redirect("student_score", attempt.enrollment_id, attempt.quiz_id)
    items = list_items(attempt)
    marks, review_requests = get_attempt_marks(attempt, items), get_review_requests(attempt)
    cards = build_attempt_cards(attempt, items, marks)
    if marks:
        for card in cards:
            for part in (part for part in card.parts if part.name in marks[card.position]):
                review_request = review_requests.get((card.position, part.name))
                part.action = "gradebook/inspect.html#part_actions"
                part.extra = {"mark": marks[card.position][part.name], "review_request": review_request}
    context = {
        "actor": actor,
        "attempt": attempt,
        "cards": cards,
        "attempt_score": compute_attempt_score(attempt),
        "uncounted_save_count": attempt.saves.exclude(
            outcome__in=[AnswerRevision.Outcome.COUNTED, AnswerRevision.Outcome.CLEARED]
        ).count(),
        "score_decision": get_score_decision(attempt),
    }
    return render(request, "gradebook/inspect.html", context)


@require_GET
def show_attempt_history(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    actor, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id)
    page = Paginator(list_attempt_events(attempt, list_items(attempt)), EVENTS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {"actor": actor, "attempt": attempt, "page": page, "uploads": select_attempt_uploads(attempt)}
    return render(request, "gradebook/history.html", context)


def mark_part(request: AuthenticatedRequest, attempt_id: int, entry_id: int, part: str) -> HttpResponse:
    actor, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id)
    item = get_object_or_404(attempt.items.select_related("entry__slot"), entry=entry_id)
    marks = get_attempt_marks(attempt, [item])
    if marks is None:
        messages.error(request, "This attempt has not been marked yet, or it has been reopened.")
        return redirect("inspect_attempt", attempt.pk)
    if part not in marks[item.position]:
        raise Http404
    mark = marks[item.position][part]
    review_request = item.second_looks.filter(part=part).first()
    has_review_request = review_request is not None and (
        review_request.answered_at is None or "reply" in request.POST
    )
    rubric = get_rubric(item.entry, part) if mark.verdict == Verdict.FOR_STAFF else None
    queue = request.GET.get("queue")  # "all" includes the answers that are assigned to other markers
    remaining_ids = None if queue is None else _list_remaining_attempt_ids(actor, item, mark)
    if remaining_ids and rubric and queue != "all":
        remaining_ids = filter_own_attempt_ids(actor, rubric, remaining_ids)
    next_url = _get_next_url(actor, item, part, rubric, remaining_ids, queue)
    is_anonymous = rubric is not None and rubric.is_anonymous
    student_label = f"Answer {attempt.pk}" if is_anonymous else str(attempt.enrollment)
    form = _build_mark_form(request, mark, rubric, has_review_request=has_review_request)
    if score_decision := get_score_decision(attempt):
        form.require_score_choice(score_decision, can_withdraw=actor.is_instructor)
    if form.is_valid():
        try:
            _save_mark(actor, item, mark, review_request if has_review_request else None, form)
        except BusinessRuleError as error:
            # The error reports the newer rubric or override, so the next submission may go ahead with it.
            version_field = "rubric_version" if isinstance(error, StaleRubricError) else "replaces"
            form.data = request.POST.copy()
            form.data[version_field] = str(form.initial[version_field] or "")
            form.add_error(None, str(error))
        else:
            score_text = "" if is_anonymous else _describe_score(attempt)
            messages.success(request, f"Saved for {student_label}. {score_text}".strip())
            return redirect(next_url)
    [card] = build_attempt_cards(attempt, [item], marks)
    context = {
        "actor": actor,
        "attempt": attempt,
        "student_label": student_label,
        "card": card,
        "mark": mark,
        "review_request": review_request,
        "form": form,
        "frequent_comments": list_frequent_comments(
            item, part, rubric.out_of if rubric else mark.maximum, permissions.get_visible_students(actor)
        ),
        "next_url": next_url,
        "queue": queue,
        "remaining_ids": remaining_ids,
    }
    if rubric:
        return render(request, "rubrics/mark.html", context | build_answer_context(actor, item, card, rubric))
    for part_card in card.parts:
        part_card.action = "gradebook/mark_part.html#part_form" if part_card.name == part else ""
    return render(request, "gradebook/mark_part.html", context)


def _build_mark_form(
    request: AuthenticatedRequest, mark: PartMark, rubric: Rubric | None, *, has_review_request: bool
) -> PartOverrideForm:
    # A page that was opened before the rubric had items still posts points.
    if rubric and rubric.items and not mark.is_fixed and "points" not in request.POST:
        return RubricMarkForm(request.POST or None, mark, rubric, has_review_request=has_review_request)
    is_queued = mark.verdict in {Verdict.FOR_STAFF, Verdict.UNREADABLE}
    return PartOverrideForm(
        request.POST or None, mark, is_queued=is_queued, has_review_request=has_review_request
    )


@transaction.atomic
def _save_mark(
    actor: Enrollment,
    item: AttemptItem,
    mark: PartMark,
    review_request: ReviewRequest | None,
    form: PartOverrideForm,
) -> None:
    data = form.cleaned_data
    if isinstance(form, RubricMarkForm):
        require_rubric_version(form.rubric, data["rubric_version"])
    if data.get("score_choice") == "withdraw":
        withdraw_score_decision(actor, item.attempt.quiz, item.attempt.enrollment)
    if review_request:
        answer_review_request(actor, review_request, data["reply"])
        if not form.changes_mark:
            return
    override_part(
        actor,
        item,
        mark.part.name,
        data["points"],
        reason="The student asked for a second look." if review_request else data.get("reason", ""),
        comment=data.get("comment", mark.comment),
        replaces=data["replaces"],
        applied_rubric=data.get("applied_rubric"),
    )


def _describe_score(attempt: Attempt) -> str:
    """Return a sentence with the quiz score of `attempt`'s student, which another attempt may decide."""
    score = compute_effective_score(attempt.quiz, attempt.enrollment)
    if score.points is None:
        return "They stay excused." if score.overridden else ""
    points = f"{float(score.points):g} of {float(attempt.quiz.max_points):g}"
    return (
        f"Their score stays at {points}, as set by staff."
        if score.overridden
        else f"Their score is {points}."
    )


def _list_remaining_attempt_ids(actor: Enrollment, item: AttemptItem, mark: PartMark) -> list[int]:
    """Return the ids of the attempts after that of `item` in the manual grading group of `mark`."""
    question = item.entry_id, mark.part.name, mark.verdict
    for group in list_manual_grading_groups([item.attempt.quiz], permissions.get_visible_students(actor)):
        if (group.entry.pk, group.part, group.verdict) == question:
            return [pk for pk in group.attempt_ids if pk > item.attempt_id]
    return []


def _get_next_url(
    actor: Enrollment,
    item: AttemptItem,
    part: str,
    rubric: Rubric | None,
    remaining_ids: list[int] | None,
    queue: str | None,
) -> str:
    """Return the URL of the next of `remaining_ids`, or the queue if it is empty. None is for one answer."""
    if remaining_ids:
        return reverse("mark_part", args=[remaining_ids[0], item.entry_id, part], query={"queue": queue or 1})
    if remaining_ids is not None:
        return reverse("queue", args=[actor.course_id])
    if rubric and (rubric.items or rubric.is_anonymous):
        return reverse("marking_part", args=[item.entry_id, part])
    return f"{reverse('inspect_attempt', args=[item.attempt_id])}#problem-{item.position}"
