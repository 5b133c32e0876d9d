"""Log formatting that keeps tracebacks and redacts user input."""

import logging
import traceback
from copy import copy
from typing import Any

from django.db import InterfaceError, OperationalError
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from kombu.exceptions import KombuError

# These messages describe the system or the code. Others may contain an answer, a password or a row.
UNREDACTED_EXCEPTIONS = (
    AttributeError,
    ImportError,
    InterfaceError,
    KombuError,
    NameError,
    OperationalError,
    OSError,
    TemplateDoesNotExist,
    TemplateSyntaxError,
    TypeError,
)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        record.exc_text = None
        message = record.getMessage()
        if path := getattr(getattr(record, "request", None), "path", None):
            # Sign-in links contain their secret in the path, so log the route's pattern instead.
            match = record.request.resolver_match  # type: ignore[attr-defined]
            message = message.replace(path, f"/{match.route}" if match else "(no route)")
        if record.name == "django.security.DisallowedHost":
            message, record.exc_info = message.partition(" You may")[0] + " Set LEASTWISE_URL.", None
        record.msg, record.args = message, None
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        return format_redacted_traceback(exc_info[1]) if exc_info[1] else ""


def format_redacted_traceback(error: BaseException) -> str:
    cause = f"{format_redacted_traceback(error.__cause__)}\nwhich caused:\n" if error.__cause__ else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    detail = (
        error
        if isinstance(error, UNREDACTED_EXCEPTIONS)
        else "(message withheld; LEASTWISE_DEBUG=1 shows it)"
    )
    return f"{cause}{frames}{type(error).__name__}: {detail}"
