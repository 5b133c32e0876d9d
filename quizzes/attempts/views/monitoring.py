"""Staff views that monitor and manage the attempts at a quiz."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from quizzes.accounts.queries.search import search_people
from quizzes.attempts.forms.proctoring import MinutesForm, parse_int_param
from quizzes.attempts.queries import monitoring
from quizzes.attempts.queries.release import get_release_status
from quizzes.attempts.services.proctoring import add_time, reissue_items, reopen_attempt
from quizzes.models import Attempt, AttemptItem
from quizzes.permissions import STAFF, get_quiz_or_404, get_student_attempt_or_404, get_visible_students
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 100


def show_attempt_monitor(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = get_quiz_or_404(request.user, quiz_id, STAFF)
    if quiz.is_mastery:
        return redirect("mastery_students", quiz_id)
    students = get_visible_students(actor)
    attempts = monitoring.select_monitored_attempts(quiz, students)
    form = MinutesForm(request.POST if "minutes" in request.POST else None)
    if entry_id := parse_int_param(request.POST, "reissue"):
        with report_outcome(request):
            count = reissue_items(actor, AttemptItem.objects.filter(attempt__in=attempts, entry=entry_id))
            messages.success(request, f"Replaced the problem in {count} attempt{pluralize(count)}.")
        return redirect("quiz_attempts", quiz_id)
    if form.is_valid():
        with report_outcome(request):
            count = add_time(actor, quiz, attempts, form.cleaned_data["minutes"])
            messages.success(request, f"Added time to {count} attempt{pluralize(count)} in progress.")
        return redirect("quiz_attempts", quiz_id)

    stages = monitoring.group_by_stage(quiz, students)
    matching_students = stages.get(request.GET.get("stage", ""), students)
    matching_students = search_people(matching_students, request.GET.get("q", ""))
    ordered = matching_students.order_by("family_name", "given_name", "pk")
    page = Paginator(ordered, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "actor": actor,
        "quiz": quiz,
        "form": form,
        "counts": {stage: stage_students.count() for stage, stage_students in stages.items()},
        "page": page,
        "rows": monitoring.list_attempt_rows(quiz, list(page)),
        "outdated_entries": monitoring.select_outdated_entries(quiz, students),
    }
    return render(request, "attempts/monitor.html", context)


def manage_attempt(request: AuthenticatedRequest, attempt_id: int) -> HttpResponse:
    actor, attempt = get_student_attempt_or_404(request.user, attempt_id)
    if attempt.quiz.is_mastery:
        return redirect("mastery_students", attempt.quiz_id)
    form = MinutesForm(request.POST if "minutes" in request.POST else None)
    if position := parse_int_param(request.POST, "reissue"):
        with report_outcome(request, f"Problem {position} now has new data."):
            reissue_items(actor, attempt.items.filter(position=position))
    elif not form.is_valid():
        context = {
            "actor": actor,
            "quiz": attempt.quiz,
            "attempt": attempt,
            "form": form,
            "items": attempt.items.select_related("entry__version").order_by("position"),
            "release": get_release_status(attempt.quiz),
        }
        return render(request, "attempts/manage.html", context)
    elif "reopen" in request.POST:
        with report_outcome(request, "Reopened. The student can carry on from the quiz's page."):
            reopen_attempt(actor, attempt, form.cleaned_data["minutes"])
    else:
        with report_outcome(request, "Time added. The student's clock shows it within a minute."):
            add_time(actor, attempt.quiz, Attempt.objects.filter(pk=attempt_id), form.cleaned_data["minutes"])
    return redirect("manage_attempt", attempt_id)
