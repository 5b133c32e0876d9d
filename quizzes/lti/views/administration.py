import json

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from quizzes.accounts.views.sign_in import get_site_url
from quizzes.exceptions import BusinessRuleError
from quizzes.lti import keys, platforms, registration
from quizzes.lti.forms import PlatformForm
from quizzes.lti.vendors import Vendor
from quizzes.models import LtiPlatform
from quizzes.permissions import require_administrator
from quizzes.web.requests import AuthenticatedRequest


def list_platforms(request: AuthenticatedRequest) -> HttpResponse:
    require_administrator(request.user)
    site_url = get_site_url(request)
    context = {
        "platforms": LtiPlatform.objects.annotate(courses=Count("links")).order_by("name"),
        "key": keys.get_site_key(),  # created now, since an LMS may fetch it once it has the URL
        "is_public": settings.PUBLIC_URL.startswith("https://"),
        "registration_url": registration.build_registration_url(request.user, site_url),
        "custom_parameters": {vendor.value: platforms.format_custom_parameters(vendor) for vendor in Vendor},
        "tool_urls": platforms.build_tool_urls(site_url),
        "canvas": json.dumps(platforms.build_canvas_configuration(site_url), indent=2),
        "moodle_settings": platforms.MOODLE_SETTINGS,
        "is_restored": LtiPlatform.objects.filter(enabled=False, links__columns__is_restored=True).exists(),
        "moodle": platforms.build_moodle_fields(site_url),
    }
    return render(request, "lti/platforms.html", context)


def edit_platform(request: AuthenticatedRequest, platform_id: int | None = None) -> HttpResponse:
    require_administrator(request.user)
    platform = get_object_or_404(LtiPlatform, pk=platform_id) if platform_id else None
    initial = platforms.HOSTED_CANVAS if "canvas" in request.GET and not platform else None
    form = PlatformForm(request.POST or None, instance=platform, initial=initial)
    if not form.is_valid():
        return render(request, "lti/platform.html", {"form": form, "platform_id": platform_id})
    platforms.save_platform(request.user, form.instance)
    messages.success(request, f"{form.instance} is saved.")
    return redirect("lti_platforms")


@require_POST
def remove_platform(request: AuthenticatedRequest, platform_id: int) -> HttpResponse:
    require_administrator(request.user)
    try:
        platforms.remove_platform(request.user, get_object_or_404(LtiPlatform, pk=platform_id))
    except BusinessRuleError as error:
        messages.error(request, str(error))
        return redirect("lti_platform", platform_id)
    return redirect("lti_platforms")


@require_POST
def replace_key(request: AuthenticatedRequest) -> HttpResponse:
    require_administrator(request.user)
    keys.replace_key(request.user)
    messages.success(request, "The site has a new signing key.")
    return redirect("lti_platforms")
