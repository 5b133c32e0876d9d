from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from quizzes.jobs.services import job_queue
from quizzes.permissions import STAFF, get_enrollment_or_404, get_job_or_404, get_visible_jobs
from quizzes.web.error_reporting import report_outcome
from quizzes.web.requests import AuthenticatedRequest


def list_jobs(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = get_enrollment_or_404(request.user, course_id, STAFF)
    jobs = get_visible_jobs(actor).select_related("started_by").defer("payload", "result").order_by("-pk")
    page = Paginator(jobs, 50).get_page(request.GET.get("page"))
    return render(request, "jobs/index.html", {"actor": actor, "page": page})


def show_job(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    """Render the job's page, or its progress bar for an htmx poll. A poll of an ended job reloads."""
    actor, job = get_job_or_404(request.user, job_id)
    if not request.htmx:
        return render(request, "jobs/show.html", {"actor": actor, "job": job})
    return (
        render(request, "web/components/job.html", {"job": job})
        if job.is_active
        else HttpResponseClientRefresh()
    )


@require_POST
def cancel_job(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    _, job = get_job_or_404(request.user, job_id)
    job_queue.cancel_job(job)
    return redirect(job.link or job)


@require_POST
def retry_job(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    _, job = get_job_or_404(request.user, job_id)
    with report_outcome(request):
        job_queue.retry_job(job)
    return redirect(job.link or job)
