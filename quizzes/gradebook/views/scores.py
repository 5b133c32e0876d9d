"""The gradebook, one student's record, and one score."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.gradebook.forms.filters import GradebookFilter
from quizzes.gradebook.forms.overrides import ScoreOverrideForm
from quizzes.gradebook.queries.breakdowns import build_grade_breakdown
from quizzes.gradebook.queries.course_grades import compute_course_grades
from quizzes.gradebook.queries.late_days import count_remaining_late_days
from quizzes.gradebook.queries.rows import (
    build_gradebook_rows,
    iter_score_grids,
    list_gradebook_quizzes,
    list_unclosed_quizzes,
    sort_student_ids,
)
from quizzes.gradebook.queries.schemes import GradingScheme, load_grading_scheme
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.gradebook.services import overrides
from quizzes.models import FinalGradeOverride, Override, Quiz
from quizzes.templatetags.site import format_points
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50


class GradebookHeading(NamedTuple):
    label: str
    note: str
    order: str | None
    next_sort: str


@require_GET
def show_gradebook(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    form = GradebookFilter(actor, request.GET)
    scheme, quizzes = load_grading_scheme(actor.course), list_gradebook_quizzes(actor.course)
    ids, sort = [], request.GET.get("sort") or "name"
    if form.is_valid():
        ids = sort_student_ids(scheme, quizzes, form.get_students(), sort)
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "actor": actor,
        "form": form,
        "headings": list(_iter_headings(scheme, quizzes, sort)),
        "scheme": scheme,
        "uncategorized_quizzes": scheme.list_uncategorized_quizzes(quizzes),
        "unclosed_quizzes": list_unclosed_quizzes(scheme, quizzes),
        "page": page,
        "rows": build_gradebook_rows(scheme, quizzes, list(page)),
    }
    return render(request, "gradebook/gradebook.html", context)


def _iter_headings(scheme: GradingScheme, quizzes: Sequence[Quiz], sort: str) -> Iterator[GradebookHeading]:
    columns = [("name", "Student", ""), ("total", "Total", "")] + [
        (
            str(quiz.pk),
            quiz.title,
            f"{scheme.get_quiz_note(quiz)}of {format_points(quiz.max_points)}",
        )
        for quiz in quizzes
    ]
    for key, label, note in columns:
        order = {key: "ascending", f"-{key}": "descending"}.get(sort)
        yield GradebookHeading(label, note, order, f"-{key}" if sort == key else key)


@require_GET
def show_student_record(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, student = permissions.get_student_or_404(request.user, enrollment_id)
    scheme = load_grading_scheme(actor.course)
    [grid] = iter_score_grids(list_gradebook_quizzes(actor.course), [student.pk])
    context = {
        "actor": actor,
        "student": student,
        "scheme": scheme,
        "has_quizzes": bool(grid.quizzes),
        "breakdown": build_grade_breakdown(compute_course_grades(scheme, grid)),
        "remaining_late_days": count_remaining_late_days(student),
        "override": FinalGradeOverride.objects.filter(enrollment=student).select_related("author").first(),
    }
    return render(request, "gradebook/record.html", context)


def edit_student_score(request: AuthenticatedRequest, enrollment_id: int, quiz_id: int) -> HttpResponse:
    roles = permissions.INSTRUCTORS if request.method == "POST" else permissions.STAFF
    actor, student = permissions.get_student_or_404(request.user, enrollment_id, roles)
    quiz = get_object_or_404(actor.course.quizzes.prefetch_related("slots"), pk=quiz_id)
    decisions = student.overrides.filter(quiz=quiz, item=None).select_related("author").order_by("-pk")
    form = ScoreOverrideForm(
        request.POST or None, next((row for row in decisions if row.ended_at is None), None)
    )
    if form.is_valid():
        data = form.cleaned_data
        with report_form_errors(form, "points"):
            if data["decision"] == Override.Kind.EXCUSE:
                overrides.excuse_student(actor, quiz, student, data["reason"])
            else:
                overrides.override_total(actor, quiz, student, data["points"], data["reason"])
            messages.success(request, "Saved.")
            return redirect(request.path)
    score = compute_effective_score(quiz, student)
    attempt_scores = {attempt.attempt_id: attempt for attempt in score.attempts}
    attempts = quiz.attempts.filter(enrollment=student).order_by("number", "retry_number")
    context = {
        "actor": actor,
        "student": student,
        "quiz": quiz,
        "score": score,
        "attempts": [(attempt, attempt_scores.get(attempt.pk)) for attempt in attempts],
        "decisions": decisions,
        "form": form,
    }
    return render(request, "gradebook/student_score.html", context)


@require_POST
def withdraw_override(request: AuthenticatedRequest, override_id: int) -> HttpResponse:
    actor, override = permissions.get_override_or_404(request.user, override_id)
    with report_outcome(request, "Withdrawn."):
        overrides.withdraw_override(actor, override)
    if override.item:
        return redirect("inspect_attempt", override.item.attempt_id)
    return redirect("student_score", override.enrollment_id, override.quiz_id)
