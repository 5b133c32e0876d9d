"""The page of an open attempt, and the endpoints that it calls."""

import re
from functools import partial
from typing import NamedTuple

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from pydantic import ValidationError

from engine.api import Answers, Remarks, Verdict, get_answer_type
from quizzes.attempts.forms.answers import TOO_LONG_MESSAGE, AnswerDraft, parse_draft
from quizzes.attempts.forms.proctoring import parse_int_param
from quizzes.attempts.queries.answers import get_saved_answers, is_same_answer, to_answer_list
from quizzes.attempts.queries.attempts import get_entries_by_position, list_items
from quizzes.attempts.queries.due_dates import DueStatus, get_due_status
from quizzes.attempts.queries.hints import deduct_hint_costs, get_hint_cost
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.queries.release import get_check_limit
from quizzes.attempts.queries.visibility import HELP_PAUSED_MESSAGE, get_attempt_visibility, is_help_paused
from quizzes.attempts.services.checks import check_problem
from quizzes.attempts.services.hints import open_hint
from quizzes.attempts.services.lifecycle import close_expired_attempts, submit_attempt
from quizzes.attempts.services.saving import (
    SaveRateLimitError,
    SaveResult,
    can_accept_answers,
    merge_and_save,
    save_answers,
    store_refused_save,
)
from quizzes.attempts.views.review import render_review
from quizzes.banks.queries.compiled_problems import (
    get_displayed_problem,
    get_marking_problem,
    list_answerable_parts,
)
from quizzes.lab.guard import LabRefusalError, check_attempt
from quizzes.models import Attempt, AttemptItem
from quizzes.permissions import get_user_attempt_or_404, get_user_item_or_404
from quizzes.uploads.queries import find_upload_limits
from quizzes.web.cards import (
    ProblemCard,
    UploadTarget,
    attach_results,
    build_parse_response,
    build_part_results,
    build_problem_card,
)
from quizzes.web.downloads import build_variant_download
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

# The value of a hint button: the item's position, the hint's index, the cost shown, and the part's name.
HINT_REQUEST_PATTERN = re.compile(r"([0-9]{1,3}):([0-9]{1,3}):([0-9]{1,3}):(.{1,60})")


class PricedHints(NamedTuple):
    opened: list[tuple[str, int]]  # each hint's HTML and cost
    has_more: bool
    cost: int  # of the next hint


@never_cache
def show_attempt(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    if attempt.quiz.is_mastery:
        return redirect("mastery", attempt.quiz_id)
    if request.method == "POST":
        return _handle_form_post(request, attempt)
    if attempt.is_open and not can_accept_answers(attempt):
        close_expired_attempts(Attempt.objects.filter(pk=attempt_id))
        attempt = get_user_attempt_or_404(request.user, attempt_id)
    check_attempt(request, attempt)
    visibility = get_attempt_visibility(attempt)
    if visibility.blocking_exam:
        attempt.enrollment.course = attempt.quiz.course
        context = {"actor": attempt.enrollment, "quiz": attempt.quiz, "exam": visibility.blocking_exam}
        return render(request, "attempts/paused.html", context)
    if not visibility.answers:
        raise Http404
    return (
        _render_open_attempt(request, attempt)
        if attempt.is_open
        else render_review(request, attempt, visibility)
    )


@require_POST
def save_draft(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    try:
        draft = AnswerDraft.model_validate_json(request.body)
        check_lab_rules = partial(_check_draft, request, draft)
        saved = save_answers(request.user, attempt_id, draft.changes, draft.origin, check_lab_rules)
        return JsonResponse(saved._asdict())
    except ValidationError:
        return JsonResponse({"error": TOO_LONG_MESSAGE}, status=400)
    except SaveRateLimitError as error:
        return JsonResponse({"error": str(error)}, status=429)
    except Attempt.DoesNotExist:
        raise Http404 from None


def _check_draft(request: AuthenticatedRequest, draft: AnswerDraft, attempt: Attempt) -> None:
    """Apply the lab rules to a save of `draft`, and keep it for staff if they refuse it."""
    try:
        check_attempt(request, attempt)
    except LabRefusalError:
        store_refused_save(attempt, draft.changes, draft.origin)
        raise


def parse_answer(request: AuthenticatedRequest, attempt_id: int, position: int) -> HttpResponse:
    item = get_user_item_or_404(request.user, attempt_id, position)
    return build_parse_response(get_displayed_problem(item.entry), item.variant, request.GET)


def download_variant_data(request: AuthenticatedRequest, attempt_id: int, position: int) -> HttpResponseBase:
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    check_attempt(request, attempt)
    if not get_attempt_visibility(attempt).problems:
        raise Http404
    item = get_user_item_or_404(request.user, attempt_id, position)
    return build_variant_download(get_displayed_problem(item.entry), item.variant, f"problem {position} data")


@never_cache
@require_GET
def show_due_status(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    """Render the lateness of submitting now. The confirmation loads it each time that it opens."""
    attempt = get_user_attempt_or_404(request.user, attempt_id)
    return render(request, "attempts/_due.html", {"quiz": attempt.quiz, "due": _find_due_status(attempt)})


def _find_due_status(attempt: Attempt) -> DueStatus | None:
    quiz = attempt.quiz
    if not (attempt.is_open and (quiz.due_at or quiz.late_penalty)):  # avoids the policy query for exams
        return None
    return get_due_status(attempt, get_attempt_policy(quiz, attempt.enrollment))


def _render_open_attempt(request: AuthenticatedRequest, attempt: Attempt) -> HttpResponse:
    answers, attempt_url = get_saved_answers(attempt), attempt.get_absolute_url()
    has_help = not is_help_paused(attempt)
    cards = [
        _build_item_card(attempt, item, answers[item.position], attempt_url, has_help)
        for item in list_items(attempt)
    ]
    context = {
        "attempt": attempt,
        "quiz": attempt.quiz,
        "cards": cards,
        "check_limit": get_check_limit(attempt.quiz) if has_help else 0,
        "help_notice": "" if has_help else HELP_PAUSED_MESSAGE,
        "due": _find_due_status(attempt),
        "is_confirming": "confirm" in request.GET,
    }
    return render(request, "attempts/take.html", context)


def _build_item_card(
    attempt: Attempt, item: AttemptItem, answers: Answers, attempt_url: str, has_help: bool
) -> ProblemCard:
    card = build_problem_card(
        get_displayed_problem(item.entry),
        item.variant,
        answers,
        position=item.position,
        points=item.entry.slot.worth,
        hints=attempt.quiz.hints and has_help,
        marking_version=get_marking_problem(item.entry),
    )
    if item.replaced or get_check_limit(attempt.quiz):
        card.action, card.extra = "attempts/take.html#card_footer", item
    for part in card.parts:
        if get_answer_type(part.kind).is_uploaded and (limits := find_upload_limits(item.entry, part.name)):
            url = reverse("transfer_file", args=[attempt.pk, item.position, part.name])
            part.upload = UploadTarget(url, limits)
    card.read_url = f"{attempt_url}problems/{item.position}/read/"
    card.data_url = f"{attempt_url}problems/{item.position}/data/"
    if attempt.quiz.hint_cost:
        _attach_hint_buttons(card, item)
    if item.checks_used and has_help and get_check_limit(attempt.quiz):
        # Only what was checked is marked, or editing and reloading would be a free check.
        marking_version, checked_answers = get_marking_problem(item.entry), item.checked_answers
        remarks: Remarks = {}
        marks = {
            name: mark
            for name, mark in marking_version.mark_answers([item.variant], [checked_answers], [remarks])[
                0
            ].items()
            if is_same_answer(answers.get(name), checked_answers.get(name))
            and mark.verdict not in {Verdict.BLANK, Verdict.FOR_STAFF}
        }
        attach_results(
            card,
            marking_version,
            build_part_results(card, deduct_hint_costs(marks, item.hint_costs)),
            marking_version.render_feedback(item.variant, checked_answers, remarks),
        )
    return card


def _attach_hint_buttons(card: ProblemCard, item: AttemptItem) -> None:
    """Replace each part's hints that cost points with those already opened, and a button for the next."""
    for part in card.parts:
        if part.hints and (cost := get_hint_cost(item.attempt.quiz, part.question.part)):
            opened = list(zip(part.hints, item.hint_costs.get(part.name, []), strict=False))
            part.action, part.extra = (
                "attempts/_hints.html",
                PricedHints(opened, len(opened) < len(part.hints), cost),
            )
            part.hints = ()


def _handle_form_post(request: AuthenticatedRequest, attempt: Attempt) -> HttpResponse:
    """Save the posted answers, then run the pressed button's action. Every button posts the whole form."""
    parts = {
        position: list_answerable_parts(get_displayed_problem(entry))
        for position, entry in get_entries_by_position(attempt).items()
    }
    try:
        draft = parse_draft(request.POST, parts)
    except ValidationError:
        messages.error(request, f"Nothing was saved. {TOO_LONG_MESSAGE} Go back to shorten it.")
        return redirect(attempt)
    _check_draft(request, draft, attempt)
    if "hand_in" in request.POST:
        _warn_if_rejected(request, submit_attempt(attempt, draft.changes, draft.origin))
        return redirect(attempt)
    url_suffix = ""
    with report_outcome(request):
        saved = merge_and_save(attempt, draft.changes, draft.origin)
        if _warn_if_rejected(request, saved) or saved.is_over:
            return redirect(attempt)
        if field := re.fullmatch(r"([0-9]{1,3})\.(\w+)", request.POST.get("files", "")):
            return redirect("part_files", attempt.pk, *field.groups())
        if position := parse_int_param(request.POST, "check"):
            check_problem(attempt, position)
            url_suffix = f"#problem-{position}"
        elif match := HINT_REQUEST_PATTERN.fullmatch(request.POST.get("hint", "")):
            position, index, shown_cost = map(int, match.groups()[:3])
            open_hint(attempt, position, match[4], index, shown_cost)
            url_suffix = f"#hints-{position}-{match[4]}"
        elif "confirm" in request.POST:
            url_suffix = "?confirm"
    return redirect(attempt.get_absolute_url() + url_suffix)


def _warn_if_rejected(request: AuthenticatedRequest, saved: SaveResult) -> bool:
    if saved.is_over:  # the receipt reports late saves
        return False
    if saved.is_reissued:
        messages.warning(request, "Staff have replaced one of your problems. Look at it before you submit.")
    elif saved.refused:
        rejected_text = "; ".join(
            f"“{', '.join(to_answer_list(answer))[:60]}”" for answer in saved.refused.values()
        )
        messages.warning(
            request,
            "Newer answers were saved from another tab or device, and are shown below. "
            f"These did not replace them: {rejected_text[:500]}. Look over your answers before you submit.",
        )
    return saved.is_reissued or bool(saved.refused)
