"""Keyset pagination by primary key, so that no row is skipped or repeated."""

from functools import cache
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from quizzes.api.inputs import IdField, Input, ValidatedData


class PageQuery(Input):
    """The `source` of each field that a subclass adds is the lookup by which it filters."""

    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    cursor = IdField(required=False, source="pk__gt", help_text="Follow `next`, which sets this.")


@cache
def build_page_serializer(row_serializer: type[serializers.Serializer]) -> type[serializers.Serializer]:
    fields = {
        "next": serializers.CharField(allow_null=True, help_text="The address of the next page."),
        "results": row_serializer(many=True),
    }
    return type(
        f"{row_serializer.__name__.removesuffix('Serializer')}Page", (serializers.Serializer,), fields
    )


def paginate_queryset(request: Request, rows: QuerySet, query: ValidatedData) -> dict[str, Any]:
    page_size = query["page_size"]
    filters = {lookup: value for lookup, value in query.items() if lookup != "page_size"}
    page_rows = list(rows.filter(**filters).order_by("pk")[: page_size + 1])
    return build_page(
        request, page_rows[:page_size], page_rows[page_size - 1].pk if len(page_rows) > page_size else None
    )


def build_page(request: Request, results: list[Any], cursor: int | str | None) -> dict[str, Any]:
    next_url = replace_query_param(request.build_absolute_uri(), "cursor", cursor) if cursor else None
    return {"next": next_url, "results": results}
