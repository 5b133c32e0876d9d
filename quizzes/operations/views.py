import shutil
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from quizzes import permissions
from quizzes.enrollments.queries.mail import get_mail_backlog
from quizzes.models import Attempt, Job
from quizzes.operations.queries import get_queue_status, is_redis_reachable
from quizzes.operations.services.storage import find_storage_error
from quizzes.web.requests import AuthenticatedRequest

MAX_FAILURES_SHOWN = 20
STORAGE_PROBE_INTERVAL_SECONDS = 5  # /healthz is public, and each probe writes to disk


@login_not_required
@require_safe
def check_health(request: HttpRequest) -> HttpResponse:
    """Return 200 if the database is readable and writable. Students can work without Redis or workers."""
    try:
        Job.objects.exists()
    except Error:
        return HttpResponse("The database is not answering.\n", "text/plain", status=503)
    if cache.get_or_set("storage-error", find_storage_error, STORAGE_PROBE_INTERVAL_SECONDS):
        return HttpResponse(
            "The database cannot be written. Its disk may be full.\n", "text/plain", status=503
        )
    return HttpResponse("ok\n", "text/plain")


@require_safe
def show_status(request: AuthenticatedRequest) -> HttpResponse:
    permissions.require_administrator(request.user)
    failed = Job.objects.filter(state=Job.State.FAILED, finished_at__gte=timezone.now() - timedelta(days=7))
    attempts = {
        state.value: Attempt.objects.filter(state=state).count()
        for state in (Attempt.State.OPEN, Attempt.State.SUBMITTED, Attempt.State.FAULT)
    }
    queues = [get_queue_status(queue) for queue in Job.Queue]
    context = {
        "attempts": attempts,
        "queues": queues,
        "is_served": all(queue.is_served for queue in queues),
        "failed_jobs": failed.filter(parent=None).order_by("-finished_at")[:MAX_FAILURES_SHOWN],
        "database": connection.display_name,
        "uses_redis": bool(settings.REDIS_URL),
        "redis_is_down": bool(settings.REDIS_URL) and not is_redis_reachable(),
        "sends_email": bool(settings.MAILERS),
        "mail_backlog": get_mail_backlog(),
        "storage_error": find_storage_error(),
        "public_url": settings.PUBLIC_URL,
        "free_bytes": shutil.disk_usage(settings.DATA_DIR).free,
    }
    return render(request, "operations/status.html", context)
