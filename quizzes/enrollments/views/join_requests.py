"""The page on which an instructor approves or declines requests to join by code."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from quizzes import permissions
from quizzes.enrollments.forms.join_requests import parse_decisions
from quizzes.enrollments.queries.join_requests import list_request_rows
from quizzes.enrollments.services.join_requests import decide_join_requests
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 200


def review_join_requests(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    if request.method == "POST":
        counts = decide_join_requests(actor, parse_decisions(request.POST))
        messages.success(request, f"Approved {counts.approved} and declined {counts.declined}.")
        if counts.skipped:
            messages.warning(
                request,
                f"Skipped {counts.skipped}: the person was already let in, "
                "or someone else now has that place on the class list.",
            )
        return redirect("join_requests", course_id)
    page = Paginator(list_request_rows(actor.course), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "enrollments/join_requests.html", {"actor": actor, "page": page})
