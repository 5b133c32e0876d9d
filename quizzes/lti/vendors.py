"""Identify the LMS product behind a platform, where its behaviour departs from the specification."""

from enum import StrEnum
from urllib.parse import urlsplit

from quizzes.models import LtiPlatform


class Vendor(StrEnum):
    BLACKBOARD = "blackboard"
    CANVAS = "canvas"
    MOODLE = "moodle"
    OTHER = "other"


BLACKBOARD_ISSUER = "https://blackboard.com"
# Self-hosted sites have their own issuer, but these paths are fixed in each product's source.
VENDORS_BY_TOKEN_PATH = {"/login/oauth2/token": Vendor.CANVAS, "/mod/lti/token.php": Vendor.MOODLE}


def get_vendor(platform: LtiPlatform) -> Vendor:
    if platform.issuer == BLACKBOARD_ISSUER:
        return Vendor.BLACKBOARD
    token_path = urlsplit(platform.token_url).path
    return next(
        (vendor for path, vendor in VENDORS_BY_TOKEN_PATH.items() if token_path.endswith(path)), Vendor.OTHER
    )
