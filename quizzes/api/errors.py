"""Convert exceptions to JSON error responses that name the cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.http import Http404
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from engine.api import ProblemError
from quizzes.exceptions import BusinessRuleError
from quizzes.tabular.reading import TableError

STATUS_DESCRIPTIONS = {
    400: "The request is wrong.",
    401: "No valid token was sent.",
    403: "Your role or your token does not allow it.",
    404: "It does not exist, or is not open to you.",
    409: "The rules do not allow it as things stand.",
    413: "The request is too large.",
    415: "The body has the wrong content type.",
    429: "Too many requests. Wait for as many seconds as Retry-After says.",
}
MAX_REPORTED_ERRORS = 50


class Error(serializers.Serializer):
    detail = serializers.CharField(help_text="The cause, in words.")
    by_field = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        required=False,
        help_text="What is wrong with each field.",
    )


def handle_api_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, BusinessRuleError):
        return Response({"detail": str(error)}, 409)
    if isinstance(error, TableError):
        return _build_bad_request([("file", str(error))])
    if isinstance(error, ProblemError):
        return _build_bad_request(
            (f"spec.{field}" if field else "", message) for field, message in error.errors
        )
    if isinstance(error, exceptions.ValidationError):
        return _build_bad_request(_flatten_errors(error.detail))
    if isinstance(error, Http404):
        error = exceptions.NotFound(STATUS_DESCRIPTIONS[404])
    elif isinstance(error, PermissionDenied):
        error = exceptions.PermissionDenied("Your account does not have the role that this needs.")
    elif isinstance(error, exceptions.UnsupportedMediaType):
        expected_media_type = context["view"].parser_classes[0].media_type
        error = exceptions.UnsupportedMediaType(
            "", f"Send the body with “Content-Type: {expected_media_type}”."
        )
    return views.exception_handler(error, context)


def _build_bad_request(field_errors: Iterable[tuple[str, str]]) -> Response:
    messages, by_field = [], defaultdict(list)
    for field, message in islice(field_errors, MAX_REPORTED_ERRORS):
        messages.append(f"{field}: {message}" if field else message)
        if field:
            by_field[field].append(message)
    return Response({"detail": "\n".join(messages), "by_field": by_field}, 400)


def _flatten_errors(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, str):
        yield ".".join(path), str(detail)
        return
    for key, child in detail.items() if isinstance(detail, dict) else enumerate(detail):
        belongs_to_parent = key == NON_FIELD_ERRORS or (isinstance(detail, list) and isinstance(child, str))
        yield from _flatten_errors(child, path if belongs_to_parent else (*path, str(key)[:100]))
