"""The OpenAPI schema and the reference page. Both are public, because they contain no course data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from markdown_it import MarkdownIt

from quizzes.accounts.views.sign_in import get_site_url
from quizzes.api.errors import STATUS_DESCRIPTIONS

SchemaNode = dict[str, Any]

MAX_CHOICES_SHOWN = 30
MARKDOWN = MarkdownIt("js-default")  # which escapes HTML


class ReferenceField(NamedTuple):
    name: str
    kind: str
    notes: str
    is_required: bool


@cache
def get_openapi_schema() -> SchemaNode:
    return SchemaGenerator().get_schema(public=True)


@login_not_required
@csrf_exempt
@require_safe
def show_schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(get_openapi_schema())


@login_not_required
@require_safe
def show_reference(request: HttpRequest) -> HttpResponse:
    context = {
        "topics": _group_operations_by_tag(),
        "status_descriptions": STATUS_DESCRIPTIONS,
        "site_url": get_site_url(request),
    }
    return render(request, "api/reference.html", context)


@login_not_required
@csrf_exempt
def reject_missing_slash(request: HttpRequest) -> JsonResponse:
    """Return 404. Django would redirect, and a client would then turn its POST into a successful GET."""
    return JsonResponse({"detail": "Every address in the API ends with a slash."}, status=404)


@cache
def _group_operations_by_tag() -> dict[str, list[SchemaNode]]:
    topics = defaultdict(list)
    for path, operations in get_openapi_schema()["paths"].items():
        for method, operation in operations.items():
            route = {"method": method.upper(), "path": path.removeprefix("/api/v1/")}
            topics[operation["tags"][0]].append(route | _describe_operation(operation))
    return dict(topics)


def _describe_operation(operation: SchemaNode) -> SchemaNode:
    query = [
        _describe_field(
            parameter["name"], parameter["schema"] | {"description": parameter.get("description", "")}, False
        )
        for parameter in operation.get("parameters", ())
        if parameter["in"] == "query"
    ]
    tables = {"Query": query}
    for media_type, request_content in operation.get("requestBody", {}).get("content", {}).items():
        tables[f"Body, as {media_type}"] = list(_iter_fields(request_content["schema"], is_request=True))
    status = min(operation["responses"])
    response_content = dict(operation["responses"][status].get("content", {}))
    if json := response_content.pop("application/json", None):
        tables[f"Gives {status}"] = list(_iter_fields(json["schema"], is_request=False))
    return {
        "id": operation["operationId"],
        "summary": _render_markdown(operation["description"]),
        "tables": {heading: fields for heading, fields in tables.items() if fields},
        "status": status,
        "files": list(response_content),
    }


def _resolve_reference(node: SchemaNode) -> SchemaNode:
    if "allOf" in node:
        return _resolve_reference(node["allOf"][0]) | node
    if "$ref" in node:
        return get_openapi_schema()["components"]["schemas"][node["$ref"].rpartition("/")[2]] | {
            "description": ""
        }
    return node


def _iter_fields(node: SchemaNode, *, is_request: bool, prefix: str = "") -> Iterator[ReferenceField]:
    node = _resolve_reference(node)
    for name, child in node.get("properties", {}).items():
        child = _resolve_reference(child)
        yield _describe_field(prefix + name, child, is_request and name in node.get("required", ()))
        separator = "[]." if "items" in child else "."
        yield from _iter_fields(
            child.get("items", child), is_request=is_request, prefix=prefix + name + separator
        )


def _describe_field(name: str, node: SchemaNode, is_required: bool) -> ReferenceField:
    kind = {"binary": "file", "date-time": "time"}.get(node.get("format", ""), node.get("type"))
    kinds = [kind] if kind else [alternative["type"] for alternative in node.get("oneOf", ())]
    notes = [node.get("description", "")]
    if 0 < len(choices := [value for value in node.get("enum", ()) if value]) <= MAX_CHOICES_SHOWN:
        notes.append(f"One of {', '.join(f'`{value}`' for value in choices)}.")
    if node.get("maximum", 2**31) < 2**15 - 1:  # a larger maximum is only the column type's
        notes.append(f"From {node.get('minimum', 0):,g} to {node['maximum']:,g}.")
    if "maxLength" in node:
        notes.append(f"Up to {node['maxLength']:,} characters.")
    if node.get("default"):
        notes.append(f"By default `{node['default']}`.")
    kinds += ["null"] * node.get("nullable", False)
    return ReferenceField(name, " or ".join(kinds), _render_markdown(" ".join(notes)), is_required)


def _render_markdown(markdown: str) -> str:
    return mark_safe(MARKDOWN.renderInline(markdown))
