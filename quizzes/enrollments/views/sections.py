from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes import permissions
from quizzes.enrollments.forms.members import RenameSectionForm, SectionForm
from quizzes.enrollments.services import members
from quizzes.models import Enrollment, Role
from quizzes.web.error_reporting import report_form_errors, report_outcome
from quizzes.web.requests import AuthenticatedRequest


def list_sections(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    form = SectionForm(request.POST or None)
    if form.is_valid():
        with report_form_errors(form, "name"):
            members.add_section(actor, form.cleaned_data["name"])
            return redirect("sections", course_id)
    return _render_sections(request, actor, form)


def _render_sections(
    request: AuthenticatedRequest,
    actor: Enrollment,
    form: SectionForm,
    rejected_form: RenameSectionForm | None = None,
) -> HttpResponse:
    student_count = Count("students", filter=Q(students__dropped=False, students__role=Role.STUDENT))
    sections = (
        actor.course.sections.annotate(size=student_count).order_by("name").prefetch_related("assistants")
    )
    rename_forms = {section: RenameSectionForm(None, section) for section in sections}
    if rejected_form and rejected_form.section in rename_forms:
        rename_forms[rejected_form.section] = rejected_form
    return render(
        request, "enrollments/sections.html", {"actor": actor, "form": form, "sections": rename_forms}
    )


@require_POST
def rename_section(request: AuthenticatedRequest, course_id: int, section_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    section = get_object_or_404(actor.course.sections, pk=section_id)
    form = RenameSectionForm(request.POST, section)
    if form.is_valid():
        with report_form_errors(form, "name"):
            members.rename_section(actor, section, form.cleaned_data["name"])
            messages.success(request, "The section is renamed.")
            return redirect("sections", course_id)
    return _render_sections(request, actor, SectionForm(), form)


@require_POST
def delete_section(request: AuthenticatedRequest, course_id: int, section_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    section = get_object_or_404(actor.course.sections, pk=section_id)
    with report_outcome(request, f"{section} is deleted. Its students stay in the course."):
        members.delete_section(actor, section)
    return redirect("sections", course_id)
