"""Pages that edit the grading scheme or a curve, with a preview of the class's grades."""

from copy import copy

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.gradebook.forms.schemes import CurveForm, GradingSchemeForm
from quizzes.gradebook.queries.previews import GradePreview, preview_grades
from quizzes.gradebook.services import schemes
from quizzes.models import Enrollment, Quiz
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest


def edit_grading_scheme(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    form = GradingSchemeForm(request.POST or None, actor.course)
    if form.is_valid() and "preview" not in request.POST:
        with report_form_errors(form):
            schemes.save_grading_scheme(actor, form.scheme)
            messages.success(request, "Grading scheme saved.")
            return redirect(request.path)
    context = {"actor": actor, "form": form, "preview": _preview_scheme(actor, form)}
    return render(request, "gradebook/scheme.html", context)


@require_GET
def preview_grading_scheme(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    form = GradingSchemeForm(request.GET or None, actor.course)
    return render(request, "gradebook/_preview.html", {"form": form, "preview": _preview_scheme(actor, form)})


def _preview_scheme(actor: Enrollment, form: GradingSchemeForm) -> GradePreview | None:
    if form.errors:
        return None
    students = permissions.get_visible_students(actor)
    return preview_grades(actor.course, students, scheme=form.scheme if form.is_bound else None)


def edit_curve(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    form = CurveForm(request.POST or None, quiz)
    if form.is_valid() and "preview" not in request.POST:
        with report_form_errors(form, "points"):
            schemes.set_curve(actor, quiz, **form.cleaned_data)
            messages.success(request, "Curve saved.")
            return redirect(request.path)
    context = {"actor": actor, "quiz": quiz, "form": form, "preview": _preview_curve(actor, quiz, form)}
    return render(request, "gradebook/curve.html", context)


@require_GET
def preview_curve(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    form = CurveForm(request.GET or None, quiz)
    return render(
        request, "gradebook/_preview.html", {"form": form, "preview": _preview_curve(actor, quiz, form)}
    )


def _preview_curve(actor: Enrollment, quiz: Quiz, form: CurveForm) -> GradePreview | None:
    curved_quiz = copy(quiz)
    if form.is_bound and not form.errors:
        with report_form_errors(form, "points"):
            vars(curved_quiz).update(schemes.build_curve_fields(quiz, **form.cleaned_data))
    if form.errors:
        return None
    return preview_grades(actor.course, permissions.get_visible_students(actor), curved_quiz=curved_quiz)
