"""Collect one person's stored data by traversing relations, so that new models are included."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db.models import SET_NULL, Model, Q, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from engine.api import attach_data, inline_data
from quizzes.models import (
    Attempt,
    AttemptItem,
    AuditEntry,
    Bank,
    Enrollment,
    Paper,
    Role,
    ScannedPage,
    StoredFile,
    User,
)
from quizzes.models.datasets import load_dataset

# Credentials, which are not personal data and must not be exported.
SECRET_FIELDS = {"password", "digest", "token_key", "token", "token_secret", "key"}
# The export format is released, so renamed models keep their original keys.
EXPORT_KEYS = {
    "quizzes.AnswerRevision": "quizzes.Save",
    "quizzes.AttemptItem": "quizzes.Item",
    "quizzes.ReviewRequest": "quizzes.SecondLook",
}


# A spare paper is held by the member of staff who made it, but its content is a student's.
SPARE_PAPER = ~Q(paper_code="") & ~Q(enrollment__role=Role.STUDENT)


class DataSubject(NamedTuple):
    accounts: QuerySet[User]
    enrollments: QuerySet[Enrollment]


def find_person(identifier: str) -> DataSubject:
    """Find accounts and enrollments, unclaimed ones too, by username, email or student ID."""
    identifier_filter = Q(username__iexact=identifier) | Q(email__iexact=identifier)
    matching_enrollments = Enrollment.objects.filter(identifier_filter | Q(student_id=identifier))
    # A username is unique, so an exact match takes precedence.
    accounts = User.objects.filter(username=identifier) or User.objects.filter(
        identifier_filter | Q(pk__in=matching_enrollments.values("user"))
    )
    account_ids = [account.pk for account in accounts]
    enrollments = Enrollment.objects.filter(
        Q(user__in=account_ids) | Q(pk__in=matching_enrollments.filter(user=None))
    )
    return DataSubject(
        User.objects.filter(pk__in=account_ids),
        Enrollment.objects.filter(pk__in=[enrollment.pk for enrollment in enrollments]),
    )


def iter_owned_querysets(person: DataSubject) -> Iterator[QuerySet]:
    """Yield the querysets of `person` in deletion order, dependents first. A model may repeat."""
    yield from _iter_with_dependents(person.enrollments)
    yield from _iter_with_dependents(person.accounts)


def _iter_with_dependents(rows: QuerySet) -> Iterator[QuerySet]:
    if rows.model is Attempt:
        rows = rows.exclude(SPARE_PAPER)
    relation: Any
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        model = relation.related_model
        # A SET_NULL foreign key only records the actor, and banks are course material.
        if relation.on_delete is not SET_NULL and model is not Bank:
            yield from _iter_with_dependents(
                model._base_manager.filter(**{f"{relation.remote_field.name}__in": rows})
            )
    yield rows


def export_person(
    person: DataSubject, released_quiz_ids: Collection[int] = ()
) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of `person` by model label, with the titles of their courses and quizzes.

    Scans of question pages have content only for entered papers of `released_quiz_ids`.
    """
    related_querysets = [
        Bank.objects.filter(owner__in=person.accounts),
        AuditEntry.objects.filter(Q(enrollment__in=person.enrollments) | Q(actor__in=person.accounts)),
    ]
    tables: dict[str, dict[Any, dict[str, Any]]] = defaultdict(dict)
    for rows in [*reversed(list(iter_owned_querysets(person))), *related_querysets]:
        for row in rows.order_by("pk"):
            tables[row._meta.label][row.pk] = _serialize_row(row)
    question_pages = ScannedPage.objects.filter(
        image__enrollment__in=person.enrollments, label__startswith="Q"
    )
    is_released = Q(attempt__quiz__in=released_quiz_ids) & ~Q(attempt__state=Attempt.State.PRINTED)
    for file_id in question_pages.exclude(is_released).values_list("image", flat=True):
        tables[StoredFile._meta.label][file_id]["content_base64"] = None
    return {EXPORT_KEYS.get(label, label): list(rows.values()) for label, rows in tables.items()}


def _serialize_row(row: Model) -> dict[str, Any]:
    fields = [field for field in row._meta.concrete_fields if field.name not in SECRET_FIELDS]
    values = {field.attname: field.value_from_object(row) for field in fields}
    values |= {
        field.name: str(getattr(row, field.name) or "")
        for field in fields
        if field.name in ("course", "quiz")
    }
    if "variant" in values:
        values = _strip_answer_key(values)
    if isinstance(row, StoredFile):
        values["content_base64"] = row  # read by the encoder, one file at a time
    if "replaced" in values:
        values["replaced"] = list(map(_strip_answer_key, values["replaced"]))
    if (
        isinstance(row, AttemptItem | Paper) and row.attempt.state == Attempt.State.PRINTED
    ):  # exam may be pending
        values |= dict.fromkeys(["variant"] if isinstance(row, AttemptItem) else ["spaces", "layout"])
    return values


def _strip_answer_key(values: dict[str, Any]) -> dict[str, Any]:
    """Return `values` without the variant's answer key, which may be unreleased."""
    variant = inline_data(attach_data(values["variant"], load_dataset))
    return values | {"variant": {part: variant.get(part) for part in ("data", "given")}}
