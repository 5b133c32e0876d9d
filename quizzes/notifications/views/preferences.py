from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from quizzes.models import NotificationSettings
from quizzes.notifications.services import preferences
from quizzes.web.requests import AuthenticatedRequest

MAX_DISMISSED_COUNT = 5000


@require_POST
def dismiss_notifications(request: AuthenticatedRequest) -> HttpResponse:
    words = request.POST.get("ids", "").split()[:MAX_DISMISSED_COUNT]
    ids = [int(word) for word in words if word.isdecimal() and len(word) < 19]
    preferences.dismiss_notifications(request.user, ids)
    return HttpResponse(status=204) if "beacon" in request.POST else redirect("home")


def edit_notification_settings(request: AuthenticatedRequest) -> HttpResponse:
    if "reset" in request.POST:
        preferences.reset_calendar_token(request.user)
        messages.success(request, "Your calendar has a new address. The old one no longer works.")
    elif (choice := request.POST.get("email")) in ("on", "off"):
        preferences.set_email_enabled(request.user, choice == "on")
        messages.success(request, f"Email is {choice}.")
    if request.method == "POST":
        return redirect("notification_settings")
    user_settings = preferences.get_or_create_settings(request.user)
    calendar_url = _get_site_url(request) + reverse("calendar_feed", args=[user_settings.token])
    context = {
        "has_mail_server": bool(settings.MAILERS),
        "address": preferences.find_email_address(request.user),
        "email_enabled": user_settings.email_enabled,
        "calendar_url": calendar_url,
        "subscribe_url": f"webcal:{calendar_url.partition(':')[2]}",
    }
    return render(request, "notifications/settings.html", context)


@login_not_required
@csrf_exempt  # mail programs post to it (RFC 8058), and the token is the authorization
def unsubscribe_user(request: HttpRequest, token: str) -> HttpResponse:
    if not (user := preferences.find_unsubscribing_user(token)):
        raise Http404
    if request.method == "POST":
        preferences.set_email_enabled(user, False)
    return render(request, "notifications/unsubscribe.html", {"is_done": request.method == "POST"})


@login_not_required
@require_safe
def download_calendar(request: HttpRequest, token: str) -> HttpResponse:
    rows = NotificationSettings.objects.select_related("user")
    user = get_object_or_404(rows, token=token, user__is_active=True).user
    # Imported on first use, since icalendar would add a tenth of a second to the start of every process.
    build_calendar = import_string("quizzes.notifications.queries.calendar.build_calendar")
    return HttpResponse(build_calendar(user, _get_site_url(request)), "text/calendar; charset=utf-8")


def _get_site_url(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")
