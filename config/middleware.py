import gzip
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db.models import BigIntegerField
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from whitenoise.middleware import WhiteNoiseMiddleware

from quizzes.web import errors
from quizzes.web.request_limits import get_request_limit

View = Callable[[HttpRequest], HttpResponseBase]


class CompressingStaticFilesMiddleware(WhiteNoiseMiddleware):
    """Compress each static file on first use and cache it. WhiteNoise does so only in `collectstatic`."""

    def __init__(self, get_response: View) -> None:
        super().__init__(get_response)
        self.gzip_cache: dict[tuple[str, str], bytes] = {}

    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        response = super().serve(static_file, request)
        if not request.path.endswith((".css", ".js", ".svg")):
            return response
        response["Vary"] = "Accept-Encoding"
        is_whole_file = request.method == "GET" and response.status_code == 200
        if not (is_whole_file and "gzip" in request.headers.get("Accept-Encoding", "")):
            return response
        key = (request.path, response.get("ETag"))
        with response.file_to_stream as file:
            body = self.gzip_cache.get(key) or self.gzip_cache.setdefault(key, gzip.compress(file.read()))
        headers = {**response.headers, "Content-Encoding": "gzip", "Content-Length": len(body)}
        return HttpResponse(body, headers=headers)


def disable_response_caching(get_response: View) -> View:
    """Default to `no-store`, so that Back on a shared computer cannot show the previous user's pages."""

    def handle_request(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    return handle_request


def reject_invalid_requests(get_response: View) -> View:
    def handle_request(request: HttpRequest) -> HttpResponseBase:
        length = request.META.get("CONTENT_LENGTH") or ""
        # Django limits the size of fields, but would spool files of any size to disk.
        is_large = length.isdecimal() and int(length) > settings.MAX_REQUEST_BYTES
        if is_large and int(length) > (limit := get_request_limit(request)):
            return errors.render_too_large(request, limit)
        # PostgreSQL rejects NUL characters in query parameters.
        if "%00" in request.META.get("QUERY_STRING", "") or "\0" in request.path:
            return errors.render_bad_request(request)
        return get_response(request)

    return handle_request


class IdRangeMiddleware(MiddlewareMixin):
    """Return 404 for a path parameter above the 64-bit range, which would overflow in the database driver."""

    def process_view(self, request: HttpRequest, view: View, args: Any, kwargs: dict[str, Any]) -> None:
        if any(isinstance(value, int) and value > BigIntegerField.MAX_BIGINT for value in kwargs.values()):
            raise Http404
