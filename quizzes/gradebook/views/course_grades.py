"""A student's course grade, its override, late days, and the students at risk."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from quizzes import permissions
from quizzes.gradebook.forms.course_grades import FinalGradeForm, LateDaysForm, RiskFilter, TargetForm
from quizzes.gradebook.queries import risk
from quizzes.gradebook.queries.breakdowns import build_grade_breakdown
from quizzes.gradebook.queries.late_days import count_remaining_late_days, get_late_day_choices
from quizzes.gradebook.queries.released_grades import compute_released_grades, project_grade
from quizzes.gradebook.queries.rows import iter_course_grades, list_gradebook_quizzes, list_ids_by_name
from quizzes.gradebook.queries.schemes import load_grading_scheme
from quizzes.gradebook.services import schemes
from quizzes.gradebook.services.late_days import set_late_days
from quizzes.models import Enrollment, FinalGradeOverride
from quizzes.templatetags.site import format_local_time, format_points
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50


@require_GET
def show_own_grade(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STUDENTS)
    scheme, form = load_grading_scheme(actor.course), TargetForm(request.GET)
    released = compute_released_grades(scheme, actor)
    projection = project_grade(released)
    targets = [
        (f"{letter}, from {format_points(minimum)}%", minimum)
        for letter, minimum in scheme.letters
        if minimum
    ]
    if form.is_valid() and (target := form.cleaned_data["target"]) is not None:
        targets.append((f"Your target of {format_points(target)}%", target))
    context = {
        "actor": actor,
        "scheme": scheme,
        "breakdown": build_grade_breakdown(released.grades),
        "missed_quiz_ids": released.missed_quiz_ids,
        "remaining_late_days": count_remaining_late_days(actor),
        "projection": projection,
        "targets": [(label, projection.find_required_percent(minimum)) for label, minimum in targets],
        "form": form,
    }
    return render(request, "gradebook/own_grade.html", context)


def edit_late_days(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STUDENTS)
    choices = get_late_day_choices(quiz, actor)
    labels = {
        count: f"{count} late day{pluralize(count)}: due {format_local_time(due_at, actor.course.zone)}"
        for count, due_at in choices.due_times.items()
    }
    form = LateDaysForm(request.POST or None, choices.spent_count, labels)
    if form.is_valid():
        with report_form_errors(form, "days"):
            set_late_days(actor, quiz, form.cleaned_data["days"])
            messages.success(request, f"Saved. {labels[form.cleaned_data['days']]}.")
            return redirect(quiz)
    context = {"actor": actor, "quiz": quiz, "choices": choices, "form": form}
    return render(request, "gradebook/late_days.html", context)


def edit_final_grade(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, student = permissions.get_student_or_404(request.user, enrollment_id, permissions.INSTRUCTORS)
    override = FinalGradeOverride.objects.filter(enrollment=student).first()
    form = FinalGradeForm(request.POST or None, override)
    if form.is_valid():
        schemes.override_final_grade(actor, student, **form.cleaned_data)
        messages.success(request, "Final grade saved.")
        return redirect("student_record", student.pk)
    scheme = load_grading_scheme(actor.course)
    [grades] = iter_course_grades(scheme, list_gradebook_quizzes(actor.course), [student.pk])
    context = {
        "actor": actor,
        "student": student,
        "form": form,
        "override": override,
        "breakdown": build_grade_breakdown(grades),
    }
    return render(request, "gradebook/final_grade.html", context)


@require_POST
def withdraw_final_grade(request: AuthenticatedRequest, enrollment_id: int) -> HttpResponse:
    actor, student = permissions.get_student_or_404(request.user, enrollment_id, permissions.INSTRUCTORS)
    schemes.withdraw_final_grade(actor, student)
    messages.success(request, "The calculated grade counts again.")
    return redirect("student_record", student.pk)


@require_GET
def list_students_at_risk(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    scheme, query = load_grading_scheme(actor.course), request.GET.copy()
    query["below"] = query.get("below", "").strip() or format_points(risk.get_default_threshold(scheme))
    form = RiskFilter(actor, query)
    ids = list_ids_by_name(form.get_students()) if form.is_valid() else []
    risks = [
        row
        for grades in iter_course_grades(scheme, list_gradebook_quizzes(actor.course), ids)
        for row in risk.iter_students_at_risk(grades, form.cleaned_data["below"])
    ]
    page = Paginator(sorted(risks, key=lambda row: row.sort_key), PAGE_SIZE).get_page(request.GET.get("page"))
    students = Enrollment.objects.select_related("section").in_bulk([row.student_id for row in page])
    context = {
        "actor": actor,
        "form": form,
        "class_size": len(ids),
        "page": page,
        "rows": [(students[row.student_id], row) for row in page],
        "rules": risk,
    }
    return render(request, "gradebook/at_risk.html", context)
