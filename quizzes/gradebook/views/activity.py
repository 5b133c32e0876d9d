from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.gradebook.forms.filters import ActivityFilter
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50


@require_GET
def show_activity(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    form = ActivityFilter(actor, request.GET)
    entries = (
        permissions.get_visible_audit_entries(actor)
        .select_related("actor", "enrollment", "quiz")
        .order_by("-pk")
    )
    if not form.is_valid():
        entries = entries.none()
    else:
        if form.cleaned_data["q"] or form.cleaned_data["section"]:
            entries = entries.filter(enrollment__in=form.get_students())
        if form.cleaned_data["quiz"]:
            entries = entries.filter(quiz=form.cleaned_data["quiz"])
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "gradebook/activity.html", {"actor": actor, "form": form, "page": page})
