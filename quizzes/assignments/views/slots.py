"""Staff views that edit a quiz's slots."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from quizzes.assignments.forms.quizzes import PickProblemsForm
from quizzes.assignments.forms.slots import SlotPointsForm
from quizzes.assignments.services import slots
from quizzes.attempts.queries.release import get_release_status
from quizzes.banks.forms.banks import ProblemSearchForm
from quizzes.banks.queries.catalog import get_builtin_problems
from quizzes.banks.services.banks import copy_builtins
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Enrollment, Problem, Quiz, Slot, SlotProblem, User
from quizzes.permissions import INSTRUCTORS, STAFF, get_quiz_or_404, get_visible_banks, get_visible_problems
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest

MAX_LISTED = 150


def list_slots(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, STAFF)
    if quiz.is_mastery:
        return redirect("mastery_skills", quiz_id)
    return _render_problems(request, actor, quiz, SlotPointsForm(None, _fetch_slots(quiz)))


def _fetch_slots(quiz: Quiz) -> QuerySet[Slot]:
    entries = SlotProblem.objects.filter(retired=False).select_related("version__problem")
    return quiz.slots.prefetch_related(Prefetch("entries", entries.defer("version__spec", "version__audit")))


def _render_problems(
    request: AuthenticatedRequest, actor: Enrollment, quiz: Quiz, form: SlotPointsForm
) -> HttpResponse:
    context = {
        "form": form,
        "slots": form.slots,
        "started": (started := slots.has_student_work(quiz)),
        "can_arrange": actor.is_instructor and not started,
        "released": get_release_status(quiz),
        "visible_bank_ids": set(get_visible_banks(request.user).values_list("pk", flat=True)),
    }
    return render(request, "assignments/problems.html", {"actor": actor, "quiz": quiz, **context})


def add_problems(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    if quiz.is_mastery:
        return redirect("mastery_skills", quiz_id)
    user_problems = _list_usable_problems(request.user)
    form = PickProblemsForm(
        None if "find" in request.POST else request.POST or None, user_problems, list(get_builtin_problems())
    )
    if _add_selected_problems(actor, quiz, form):
        return redirect("quiz_problems", quiz_id)
    # A built-in problem that the user has a copy of is listed once, as the copy.
    copied = {problem.builtin_slug for problem in user_problems}
    available = [*user_problems, *(row for slug, row in get_builtin_problems().items() if slug not in copied)]
    search = ProblemSearchForm(request.POST or request.GET, available)
    selected_keys = {*request.POST.getlist("own"), *request.POST.getlist("builtin")}
    selected = {key: row for row in available if (key := _get_problem_key(row)) in selected_keys}
    matches = [row for row in search.list_matches() if _get_problem_key(row) not in selected]
    context = {
        "form": form,
        "search": search,
        "problems": [*selected.values(), *matches[:MAX_LISTED]],
        "unlisted_count": len(matches[MAX_LISTED:]),
        "selected": selected,
        "used_problem_ids": set(
            SlotProblem.objects.filter(slot__quiz=quiz).values_list("version__problem", flat=True)
        ),
    }
    return render(request, "assignments/add.html", {"actor": actor, "quiz": quiz, **context})


def initialize_quiz_problems(request: AuthenticatedRequest, actor: Enrollment, quiz: Quiz) -> HttpResponse:
    """Add the problems in the query string to the new `quiz`; with none, redirect to the problem picker."""
    form = PickProblemsForm(request.GET, _list_usable_problems(request.user), list(get_builtin_problems()))
    return redirect("quiz_problems" if _add_selected_problems(actor, quiz, form) else "add_problems", quiz.pk)


def _get_problem_key(problem: Problem) -> str:
    return str(problem.pk or problem.builtin_slug)


def _list_usable_problems(user: User) -> QuerySet[Problem]:
    return get_visible_problems(user).filter(archived=False, latest__is_sound=True).order_by("title")


def _add_selected_problems(actor: Enrollment, quiz: Quiz, form: PickProblemsForm) -> bool:
    if not form.is_valid():
        return False
    selection = form.cleaned_data
    assert actor.user
    try:
        problems = [*selection["own"], *copy_builtins(actor.user, selection["builtin"])]
        slots.add_problems(actor, quiz, problems, pick=selection["pick"] if "pool" in form.data else None)
    except BusinessRuleError as error:
        form.add_error(None, str(error))
    return not form.errors


def save_points_first(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorate the view of a button on the Problems tab. It runs only if the submitted points are saved."""

    @wraps(view)
    def run_view(request: AuthenticatedRequest, quiz_id: int, **kwargs: Any) -> HttpResponse:
        actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
        if quiz.is_mastery:
            return view(request, quiz_id, **kwargs)
        form = SlotPointsForm(request.POST, _fetch_slots(quiz))
        if form.is_valid():
            with report_form_errors(form), transaction.atomic():
                for slot, points, pick in form.iter_changes():
                    slots.update_slot(slot, points=points, pick=pick)
        if not form.is_valid():
            return _render_problems(request, actor, quiz, form)
        return view(request, quiz_id, **kwargs)

    return run_view


@require_POST
@save_points_first
def update_slots(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    action, _, pk = request.POST.get("do", "").partition(":")
    target = int(pk) if pk.isdecimal() else 0
    entries = SlotProblem.objects.filter(slot__quiz=quiz)
    with report_outcome(request, "" if action else "Points saved."):
        if action in ("up", "down"):
            slots.move_slot(get_object_or_404(quiz.slots, pk=target), -1 if action == "up" else 1)
        elif action == "remove":
            slots.remove_entry(get_object_or_404(entries, pk=target))
        elif action == "update":
            slots.upgrade_to_latest_version(actor, get_object_or_404(entries, pk=target))
    next_url = request.POST.get("next", "")
    if next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, allowed_hosts=None):
        return HttpResponseRedirect(next_url)
    return redirect("quiz_problems", quiz_id)
