"""Base views, and the decorator that validates an operation's input and declares it in the schema."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import IO, Any

import orjson
from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import parsers, renderers, request
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from quizzes.accounts.services.tokens import record_token_use
from quizzes.api import errors
from quizzes.api.guards import (
    BearerTokenAuthentication,
    TokenScopePermission,
)
from quizzes.api.inputs import MAX_ID, Input
from quizzes.api.throttles import FileRateThrottle, RequestRateThrottle
from quizzes.models import Token, User

OperationHandler = Callable[..., Any]


class TokenRequest(request.Request):
    """A request that is authenticated by a token."""

    user: User


class JsonParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return orjson.loads(parser_context["request"].body)  # `body` has a size limit; `stream` has none
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON: {error}.") from error


class JsonRenderer(renderers.JSONRenderer):
    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        # Decimals (points) are serialized as JSON numbers.
        return b"" if data is None else orjson.dumps(data, default=float, option=orjson.OPT_UTC_Z)


class JsonOnlyNegotiation(DefaultContentNegotiation):
    """Ignore the Accept header: errors are always JSON, and the `format` parameter selects a file type."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class BaseApiView(APIView):
    authentication_classes = [BearerTokenAuthentication]
    permission_classes = [TokenScopePermission]
    throttle_classes = [RequestRateThrottle, FileRateThrottle]
    parser_classes: Sequence[Any] = [JsonParser]
    renderer_classes = [JsonRenderer]
    content_negotiation_class = JsonOnlyNegotiation
    metadata_class = None

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if any(value > MAX_ID for value in kwargs.values()):
            raise Http404

    def get_exception_handler(self) -> Any:
        return errors.handle_api_exception


class UploadApiView(BaseApiView):
    parser_classes = [parsers.MultiPartParser]


def declare_operation(
    operation_id: str,
    response_serializer: type[Serializer] | None,
    *,
    query: type[Input] = Input,
    body: type[Input] | None = None,
    status: int = 200,
    file_media_types: Sequence[str] = (),
    is_serialized: bool = False,
) -> Callable[[OperationHandler], OperationHandler]:
    """Decorate a handler to validate its input, and add operation `operation_id` to the schema.

    The handler receives the validated `query`, and a `body()` callable to call after its role check.
    Its result is serialized with `response_serializer`, unless it is a response or `is_serialized` is true.
    `file_media_types` lists the media types of its downloads.
    """

    def wrap_handler(handler: OperationHandler) -> OperationHandler:
        @wraps(handler)
        def handle_request(view: BaseApiView, request: TokenRequest, **arguments: Any) -> HttpResponseBase:
            query_parameters = request.query_params.copy()
            if query_parameters.get("format") == "json":  # the default format
                del query_parameters["format"]
            validated_query = query.validate_input(query_parameters)
            if query is not Input:
                arguments["query"] = validated_query
            if body:
                arguments["body"] = lambda: body.validate_input(
                    _read_body(request), partial=request.method == "PATCH"
                )
            result = handler(view, request, **arguments)
            if isinstance(request.auth, Token):
                record_token_use(request.auth)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(
                result if is_serialized or response_serializer is None else response_serializer(result).data,
                status,
            )

        responses: dict[Any, Any] = {
            (200, media_type): OpenApiTypes.OBJECT if media_type.endswith("yaml") else OpenApiTypes.BINARY
            for media_type in file_media_types
        }
        if response_serializer or not file_media_types:
            responses[(status, "application/json") if response_serializer else status] = response_serializer
        is_read = handler.__name__ == "get"
        for code, description in errors.STATUS_DESCRIPTIONS.items():
            if not (is_read and code in (413, 415)):
                responses[code] = OpenApiResponse(errors.Error, description)
        tag = handler.__module__.rpartition(".")[2]
        return extend_schema(operation_id, [query] * (query is not Input), body, responses, tags=[tag])(
            handle_request
        )

    return wrap_handler


def _read_body(request: TokenRequest) -> Any:
    # Django reads a chunked body as empty, so an update would succeed and change nothing.
    if "Transfer-Encoding" in request.headers and request.stream is None:
        raise ParseError("Send the body whole, with a Content-Length header.")
    return request.data
