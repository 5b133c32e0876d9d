"""Register LMS platforms, and build the tool configuration that they require."""

from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.urls import reverse

from quizzes.accounts.services import audit
from quizzes.exceptions import BusinessRuleError
from quizzes.lti import line_items, membership, results, score_messages
from quizzes.lti.vendors import Vendor
from quizzes.models import LtiPlatform, User

DESCRIPTION = "Regression quizzes on each student's own data."
SCOPES = [line_items.SCOPE, score_messages.SCOPE, results.SCOPE, membership.SCOPE]
# The identifiers that each LMS's grade files use, and its sections. `MemberClaims` reads them.
CUSTOM_PARAMETERS = {
    Vendor.BLACKBOARD: {"username": "@X@user.id@X@", "student_id": "@X@user.student_id@X@"},
    Vendor.CANVAS: {
        "username": "$User.username",
        "canvas_id": "$Canvas.user.id",
        "section_names": "$com.instructure.User.sectionNames",
        "section_restricted": "$Canvas.course.sectionRestricted",
    },
    Vendor.MOODLE: {"username": "$User.username", "group_ids": "$Moodle.Person.userGroupIds"},
    Vendor.OTHER: {"username": "$User.username"},
}
MOODLE_SETTINGS = {
    "Tool configuration usage": "Show in activity chooser and as a preconfigured tool",
    "IMS LTI Assignment and Grade Services": "Use this service for grade sync and column management",
    "IMS LTI Names and Role Provisioning": (
        "Use this service to retrieve members' information as per privacy settings"
    ),
    "Share launcher's name with tool": "Always",
    "Share launcher's email with tool": "Always",
    # "Always" gives every link a 100-point column, including the link to the whole course.
    "Accept grades from the tool": "As specified in Deep Linking definition or Delegate to teacher",
}
HOSTED_CANVAS = {
    "name": "Canvas",
    "issuer": "https://canvas.instructure.com",
    "login_url": "https://sso.canvaslms.com/api/lti/authorize_redirect",
    "token_url": "https://sso.canvaslms.com/login/oauth2/token",
    "keys_url": "https://sso.canvaslms.com/api/lti/security/jwks",
}


@transaction.atomic
def save_platform(administrator: User, platform: LtiPlatform) -> None:
    verb = "Changed" if platform.pk else "Registered"
    platform.save(force_update=platform.pk is not None)  # never re-inserts a deleted row
    audit.record_site_event(administrator, f"{verb} the LMS connection “{platform}”")


@transaction.atomic
def remove_platform(administrator: User, platform: LtiPlatform) -> None:
    if platform.links.exists() or platform.identities.exists():
        raise BusinessRuleError(
            f"People get in through {platform}, so it cannot be removed. Switch it off instead."
        )
    audit.record_site_event(administrator, f"Removed the LMS connection “{platform}”")
    platform.delete()


def build_tool_urls(site_url: str) -> dict[str, str]:
    return {name: site_url + reverse(f"lti_{name}") for name in ("login", "launch", "pick", "keys")}


def build_canvas_configuration(site_url: str) -> dict[str, Any]:
    urls = build_tool_urls(site_url)
    deep_linking_placement = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": urls["pick"]}
    resource_link_placement = {"message_type": "LtiResourceLinkRequest", "windowTarget": "_blank"}
    placements = [
        {"placement": "course_navigation", "default": "disabled", **resource_link_placement},
        {"placement": "assignment_selection", **deep_linking_placement},
        {"placement": "link_selection", **deep_linking_placement},
    ]
    return {
        "title": "Leastwise",
        "description": DESCRIPTION,
        "oidc_initiation_url": urls["login"],
        "target_link_uri": urls["launch"],
        "public_jwk_url": urls["keys"],
        "scopes": SCOPES,
        "custom_fields": CUSTOM_PARAMETERS[Vendor.CANVAS],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(site_url).netloc,
                "privacy_level": "public",
                "settings": {"text": "Leastwise", "placements": placements},
            }
        ],
    }


def build_moodle_fields(site_url: str) -> dict[str, str]:
    """Return the tool configuration, keyed by the labels of Moodle's form."""
    urls = build_tool_urls(site_url)
    return {
        "Tool URL": urls["launch"],
        "Public keyset": urls["keys"],
        "Initiate login URL": urls["login"],
        "Redirection URI(s)": urls["launch"],
        "Content Selection URL": urls["pick"],
    }


def format_custom_parameters(vendor: Vendor) -> str:
    return "\n".join(f"{name}={variable}" for name, variable in CUSTOM_PARAMETERS[vendor].items())
