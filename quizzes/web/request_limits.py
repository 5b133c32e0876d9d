"""The size limit of a request's body, which a view can raise."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve


def allow_request_bytes[V](byte_count: int) -> Callable[[V], V]:
    """Decorate a view function or class to accept files of `byte_count` in all."""

    def set_limit(view: Any) -> Any:
        view.max_request_bytes = byte_count
        return view

    return set_limit


def get_request_limit(request: HttpRequest) -> int:
    try:
        view = resolve(request.path_info).func
    except Resolver404:
        return settings.MAX_REQUEST_BYTES
    return getattr(getattr(view, "view_class", view), "max_request_bytes", settings.MAX_REQUEST_BYTES)
