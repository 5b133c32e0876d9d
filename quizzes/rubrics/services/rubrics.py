"""Mark with a rubric, change it for everyone, and copy it. The rubric is always locked before a student."""

from collections.abc import Mapping
from itertools import batched
from typing import Any

from django.db import transaction
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.db.bulk import insert_rows, prepare_values
from quizzes.db.locks import lock_row, lock_shared
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.hundredths import from_hundredths
from quizzes.gradebook.queries.marking_queue import IDS_PER_QUERY
from quizzes.models import Enrollment, Override, Rubric, Slot
from quizzes.rubrics.queries.answers import select_active_marks
from quizzes.rubrics.queries.rubrics import reapply_rubric

SCORING_FIELDS = ("items", "is_deductive", "out_of")
STALE_RUBRIC_MESSAGE = "Not saved: the rubric has just been changed. Check the items below, then save again."


class StaleRubricError(BusinessRuleError):
    pass


def lock_rubric(rubric: Rubric) -> Rubric:
    """Return the stored row of `rubric`, locked until the transaction ends. Create it if there is none."""
    stored, _ = Rubric.objects.get_or_create(
        slot=rubric.slot, problem_id=rubric.problem_id, part=rubric.part, defaults={"out_of": rubric.out_of}
    )
    return lock_row(Rubric, stored.pk)


def require_rubric_version(rubric: Rubric, version: int) -> None:
    """Keep `rubric` at `version` until the transaction ends. Raise StaleRubricError if it has another."""
    if not lock_shared(Rubric, id=rubric.pk, version=version):
        raise StaleRubricError(STALE_RUBRIC_MESSAGE)


@transaction.atomic
def save_rubric(actor: Enrollment, edited: Rubric, title: str) -> int:
    """Store the SCORING_FIELDS of `edited`, and apply them to its marks. Return the number that changed.

    `title` names the part in the audit log.
    """
    rubric = lock_rubric(edited)
    if rubric.version != edited.version:
        raise StaleRubricError(STALE_RUBRIC_MESSAGE)
    for field in SCORING_FIELDS:
        setattr(rubric, field, getattr(edited, field))
    rubric.version += 1
    rubric.save()
    count = _reapply_to_marks(rubric)
    summary = f"Changed the rubric of “{title}”" + (f", and with it {count} of its marks." if count else ".")
    audit.record_event(actor, summary, quiz=rubric.slot.quiz)
    return count


def _reapply_to_marks(rubric: Rubric) -> int:
    """Replace each override that `rubric` now reads differently. Its marker and comment are kept."""
    marks = select_active_marks(rubric).exclude(applied_rubric={})
    students = Enrollment.objects.filter(pk__in=marks.values("enrollment")).order_by("pk")
    list(students.select_for_update(no_key=True).values_list("pk"))  # as `override_part` does
    now, replaced_ids, rows = timezone.now(), [], []
    fields = [field for field in Override._meta.concrete_fields if not field.primary_key]
    for mark in marks.select_for_update(of=["self"]).order_by("pk").values():
        applied = reapply_rubric(rubric, mark["applied_rubric"])
        if applied == mark["applied_rubric"]:
            continue
        values: dict[str, Any] = dict(mark) | {
            "points": from_hundredths(applied["total"]),
            "out_of": rubric.out_of,
            "applied_rubric": applied,
            "reason": "Recomputed, because an instructor changed the rubric.",
            "created_at": now,
        }
        replaced_ids.append(mark["id"])
        rows.append(prepare_values(fields, [values[field.attname] for field in fields]))
    for ids in batched(replaced_ids, IDS_PER_QUERY):
        Override.objects.filter(pk__in=ids).update(ended_at=now)
    insert_rows(Override, [field.name for field in fields], rows)
    return len(rows)


def copy_rubrics(copies_by_slot: Mapping[Slot, Slot]) -> None:
    """Copy the rubrics of each slot to its copy, without their markers."""
    copies = {slot.pk: copy for slot, copy in copies_by_slot.items()}
    rows = Rubric.objects.filter(slot__in=copies).values(
        "slot", "problem_id", "part", "is_anonymous", *SCORING_FIELDS
    )
    Rubric.objects.bulk_create(Rubric(**{**row, "slot": copies[row["slot"]]}) for row in rows)
