"""A quiz's Safe Exam Browser configuration and its Config Key.

Follows https://safeexambrowser.org/developer/seb-config-key.html.
"""

import hashlib
import json
import plistlib
from collections.abc import Mapping
from urllib.parse import urldefrag

from django.http import HttpRequest
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from quizzes.models import Quiz
from quizzes.models.courses import CODE_ALPHABET

HEADER = "X-SafeExamBrowser-ConfigKeyHash"
QUIT_PASSWORD_LENGTH = 12  # its unsalted hash is in the configuration, so it is never chosen by a person
PREFER_MODERN_WEB_VIEW = 3

type Configuration = Mapping[str, bool | int | str]


def build_configuration(request: HttpRequest, quiz: Quiz) -> Configuration:
    """Return the settings that differ from Safe Exam Browser's defaults, or that an exam relies on."""
    return {
        "startURL": quiz.seb_start_url or request.build_absolute_uri(quiz.get_absolute_url()),
        "sendBrowserExamKey": True,
        "browserWindowWebView": PREFER_MODERN_WEB_VIEW,
        "browserWindowAllowReload": True,
        "showReloadButton": True,
        "allowPreferencesWindow": False,
        "allowSpellCheck": False,
        "allowQuit": True,
        "hashedQuitPassword": hashlib.sha256(get_quit_password(quiz).encode()).hexdigest(),
        "quitURL": request.build_absolute_uri(reverse("quit_seb", args=[quiz.pk])),
        "quitURLConfirm": True,
        # Unsent answers are in local storage, which must survive a restart.
        "removeLocalStorage": False,
        "removeBrowserProfile": False,
        "examSessionClearCookiesOnStart": True,
        "examSessionClearCookiesOnEnd": True,
    }


def write_configuration(configuration: Configuration) -> bytes:
    return plistlib.dumps(dict(configuration))


def compute_config_key(configuration: Configuration) -> str:
    """Hash the flat `configuration` as SEB-JSON. Its strings hold no character that JSON escapes."""
    ordered = dict(sorted(configuration.items(), key=lambda item: item[0].lower()))
    return hashlib.sha256(json.dumps(ordered, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()


def is_valid_hash(request: HttpRequest, quiz: Quiz, url: str, key_hash: str) -> bool:
    """Return whether `key_hash` is what Safe Exam Browser reports for `url` when set up for `quiz`."""
    text = urldefrag(url).url + compute_config_key(build_configuration(request, quiz))
    return constant_time_compare(hashlib.sha256(text.encode()).hexdigest(), key_hash.lower())


def get_quit_password(quiz: Quiz) -> str:
    digest = salted_hmac("seb-quit-password", str(quiz.pk), algorithm="sha256").digest()
    return "".join(CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in digest[:QUIT_PASSWORD_LENGTH]).lower()


def get_configuration_token(quiz_id: int) -> str:
    """Return the secret in the configuration's URL, which Safe Exam Browser fetches without signing in."""
    return salted_hmac("seb-configuration", str(quiz_id), algorithm="sha256").hexdigest()[:32]


def get_configuration_url(quiz: Quiz) -> str:
    return reverse("seb_configuration", args=[quiz.pk, get_configuration_token(quiz.pk)])


def build_launch_url(request: HttpRequest, quiz: Quiz) -> str:
    """Return the configuration's URL under the scheme that opens Safe Exam Browser: seb, or sebs for TLS."""
    return request.build_absolute_uri(get_configuration_url(quiz)).replace("http", "seb", 1)
