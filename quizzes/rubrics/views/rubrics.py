"""Staff pages about the written and uploaded parts of a quiz: progress, rubric and markers."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET

from engine.api import Verdict
from quizzes import permissions
from quizzes.attempts.queries.release import get_release_status
from quizzes.gradebook.queries.marking_queue import list_manual_grading_groups
from quizzes.models import Enrollment, Role, Rubric, SlotProblem, User
from quizzes.rubrics.forms import MarkersForm, RubricForm
from quizzes.rubrics.queries.answers import (
    MarkingRow,
    list_marked_rows,
    list_unmarked_rows,
    preview_rubric_change,
)
from quizzes.rubrics.queries.markers import get_assigned_marker_ids, get_markers_by_id, select_staff
from quizzes.rubrics.queries.rubrics import StaffMarkedPart, apply_rubric, get_rubric, list_staff_marked_parts
from quizzes.rubrics.services.markers import divide_answers, set_anonymity
from quizzes.rubrics.services.rubrics import save_rubric
from quizzes.web.error_reporting import report_form_errors
from quizzes.web.requests import AuthenticatedRequest

PAGE_SIZE = 50


def _get_part_or_404(
    request: AuthenticatedRequest, entry_id: int, name: str, roles: Collection[Role]
) -> tuple[Enrollment, StaffMarkedPart, Rubric]:
    entry = get_object_or_404(SlotProblem.objects.select_related("slot"), pk=entry_id)
    actor, entry.slot.quiz = permissions.get_quiz_or_404(request.user, entry.slot.quiz_id, roles)
    for target in list_staff_marked_parts(entry):
        if target.part.name == name:
            return actor, target, get_rubric(entry, name)
    raise Http404


def _build_context(actor: Enrollment, target: StaffMarkedPart, rubric: Rubric) -> dict[str, Any]:
    return {"actor": actor, "quiz": target.entry.slot.quiz, "target": target, "rubric": rubric}


@require_GET
def list_parts(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
    entries = SlotProblem.objects.filter(slot__quiz=quiz).select_related("slot", "version")
    entries = entries.defer("version__spec", "version__audit").order_by("slot__position", "pk")
    keys = {entry.pk: (entry.slot_id, entry.version.problem_id) for entry in entries}
    # The versions of a problem share a rubric, so the latest stands for all.
    targets = {
        (*keys[entry.pk], target.part.name): target
        for entry in entries
        for target in list_staff_marked_parts(entry)
    }
    rubrics = {(row.slot_id, row.problem_id, row.part): row for row in Rubric.objects.filter(slot__quiz=quiz)}
    waiting_counts: Counter[tuple[int, int, str]] = Counter()
    for group in (
        list_manual_grading_groups([quiz], permissions.get_visible_students(actor)) if targets else ()
    ):
        if group.verdict == Verdict.FOR_STAFF and group.entry.pk in keys:
            waiting_counts[*keys[group.entry.pk], group.part] += len(group.attempt_ids)
    rows = [(target, rubrics.get(key), waiting_counts[key]) for key, target in targets.items()]
    return render(request, "rubrics/parts.html", {"actor": actor, "quiz": quiz, "rows": rows})


@require_GET
def show_part(request: AuthenticatedRequest, entry_id: int, part: str) -> HttpResponse:
    actor, target, rubric = _get_part_or_404(request, entry_id, part, permissions.STAFF)
    students = permissions.get_visible_students(actor)
    marked, unmarked = (
        list_marked_rows(rubric, students, target.maximum),
        list_unmarked_rows(rubric, students),
    )
    marker_ids = get_assigned_marker_ids(rubric, actor.course_id)
    use_counts = Counter(item_id for row in marked for item_id in row.item_ids or ())
    selected_item = next((item for item in rubric.items if item["id"] == request.GET.get("item")), None)
    rows = (
        [row for row in marked if selected_item["id"] in (row.item_ids or ())]
        if selected_item
        else marked + unmarked
    )
    page = Paginator(sorted(rows, key=lambda row: row.attempt_id), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    names = {} if rubric.is_anonymous else students.in_bulk([row.student_id for row in page])
    authors = User.objects.in_bulk({row.author_id for row in page if row.author_id})
    context = _build_context(actor, target, rubric) | {
        "marked_count": len(marked),
        "mean_points": _compute_mean_points(marked),
        "unmarked": unmarked,
        "own_unmarked": [row for row in unmarked if marker_ids.get(row.student_id, actor.pk) == actor.pk],
        "items": [(item, use_counts[item["id"]]) for item in rubric.items],
        "selected_item": selected_item,
        "marker_rows": _list_marker_progress(actor, marker_ids, marked, unmarked),
        "page": page,
        "answer_rows": [(row, names.get(row.student_id), authors.get(row.author_id)) for row in page],
    }
    return render(request, "rubrics/part.html", context)


def _list_marker_progress(
    actor: Enrollment, marker_ids: dict[int, int], marked: list[MarkingRow], unmarked: list[MarkingRow]
) -> list[tuple[Enrollment, int, int, float | None]]:
    """Return each active marker with their waiting count, marked count and mean points."""
    waiting_counts, progress = Counter(marker_ids.get(row.student_id) for row in unmarked), []
    for marker in select_staff(actor.course_id):
        rows = [row for row in marked if marker.user_id and row.author_id == marker.user_id]
        if rows or waiting_counts[marker.pk]:
            progress.append((marker, waiting_counts[marker.pk], len(rows), _compute_mean_points(rows)))
    return progress


def _compute_mean_points(marked: list[MarkingRow]) -> float | None:
    return float(sum(row.points or 0 for row in marked)) / len(marked) if marked else None


def edit_rubric(request: AuthenticatedRequest, entry_id: int, part: str) -> HttpResponse:
    """Save the rubric. If that changes any mark, first show how, and save on confirmation."""
    actor, target, rubric = _get_part_or_404(request, entry_id, part, permissions.INSTRUCTORS)
    form, preview = RubricForm(request.POST or None, rubric), None
    if form.is_valid():
        preview = preview_rubric_change(form.edited, target.maximum)
        if not (preview.changes or preview.reworded_count) or request.POST.get("confirmed") == form.digest:
            with report_form_errors(form):
                count = save_rubric(actor, form.edited, target.title)
                updated_text = f" It was applied to {count} marked answer{pluralize(count)}." if count else ""
                messages.success(request, f"The rubric is saved.{updated_text}")
                _warn_if_unreachable(request, form.edited)
                return redirect(
                    "edit_rubric" if "add_more" in request.POST else "marking_part", entry_id, part
                )
            preview = None
    context = {"form": form, "preview": preview, "is_released": get_release_status(target.entry.slot.quiz)[0]}
    return render(request, "rubrics/edit.html", _build_context(actor, target, rubric) | context)


def _warn_if_unreachable(request: AuthenticatedRequest, rubric: Rubric) -> None:
    best = apply_rubric(rubric, [item["id"] for item in rubric.items])
    if rubric.items and not rubric.is_deductive and best["total"] < best["out_of"]:
        messages.warning(
            request,
            f"Its items add up to {best['total'] / 100:g} of {best['out_of'] / 100:g}, so nobody can earn "
            "full marks from them.",
        )


def edit_markers(request: AuthenticatedRequest, entry_id: int, part: str) -> HttpResponse:
    actor, target, rubric = _get_part_or_404(request, entry_id, part, permissions.INSTRUCTORS)
    marker_ids = set(get_assigned_marker_ids(rubric, actor.course_id).values())
    form = MarkersForm(request.POST or None, rubric, get_markers_by_id(actor.course_id).values(), marker_ids)
    if not form.is_valid():
        return render(request, "rubrics/markers.html", _build_context(actor, target, rubric) | {"form": form})
    changes, unassigned_count = form.changed_values, 0
    with transaction.atomic():
        if "is_anonymous" in changes:
            set_anonymity(actor, rubric, target.title, is_anonymous=changes["is_anonymous"])
        if changes.keys() & {"markers", "divides_again"}:
            unassigned_count = divide_answers(actor, rubric, target.title, form.cleaned_data["markers"])
    messages.success(request, "Saved.")
    if unassigned_count:
        messages.warning(
            request,
            f"{unassigned_count} student{pluralize(unassigned_count, ' is,s are')} in no chosen marker's "
            "sections. Their answers stay in the queue of all the staff who can see them.",
        )
    return redirect("marking_part", entry_id, part)
