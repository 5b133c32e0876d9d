"""Roster import views: upload, preview and confirm."""

from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.signing import BadSignature
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from engine.api import ENCODING_LABELS
from quizzes import permissions
from quizzes.enrollments.forms.rosters import (
    ColumnMappingForm,
    EncodingForm,
    RosterForm,
    deserialize_sheet,
    serialize_sheet,
)
from quizzes.enrollments.services import rosters
from quizzes.enrollments.tables import RosterSheet, read_sheet
from quizzes.models import Enrollment
from quizzes.tabular.reading import TableError
from quizzes.web.forms.encodings import pack_upload, unpack_upload
from quizzes.web.requests import AuthenticatedRequest

# Each line is a form field, and fields per request are limited. Later lines are imported without preview.
MAX_LINES_SHOWN = 5_000
MAX_ABSENT_SHOWN = 2_000
MAX_ENCODING_EXAMPLES = 6


def upload_roster(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    form = RosterForm(request.POST, request.FILES) if request.method == "POST" else RosterForm()
    if form.is_valid():
        packed_upload = "" if form.sheet.encoding == "utf-8" else pack_upload(form.upload)
        return _render_preview(request, actor, form.sheet, packed_upload)
    return render(request, "enrollments/import.html", {"actor": actor, "form": form})


@require_POST
def pick_columns(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    sheet, packed_upload = _load_posted_sheet(request), request.POST.get("upload", "")
    if "encoding" in request.POST:
        return _render_preview(request, actor, _decode_upload(request, sheet), packed_upload)
    form = ColumnMappingForm(request.POST, sheet)
    if not form.is_valid():
        raise BadRequest
    return _render_preview(request, actor, form.build_mapped_sheet(), packed_upload)


def _decode_upload(request: AuthenticatedRequest, sheet: RosterSheet) -> RosterSheet:
    """Return the posted upload in the posted encoding, or `sheet` if it is not a table in that encoding."""
    form = EncodingForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    try:
        decoded = read_sheet(unpack_upload(request.POST.get("upload", "")), form.cleaned_data["encoding"])
    except BadSignature:
        raise BadRequest from None
    except TableError as error:
        messages.error(request, f"The file cannot be read in that encoding. {error}")
        return sheet
    # Preserve the user's column mapping.
    if sheet.has_identifier_column and len(decoded.header) == len(sheet.header):
        return replace(decoded, columns=decoded.columns | sheet.columns, has_header=sheet.has_header)
    return decoded


@require_POST
def confirm_import(request: AuthenticatedRequest, course_id: int) -> HttpResponse:
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS)
    excluded_indexes = set(range(MAX_LINES_SHOWN)) - _parse_checked_integers(request, "line")
    try:
        plan = rosters.import_roster(
            actor,
            _load_posted_sheet(request),
            excluded_indexes=excluded_indexes,
            drop_ids=_parse_checked_integers(request, "drop"),
        )
    except TableError:  # its preview offered no import
        raise BadRequest from None
    outcome = "Imported: {add} added, {change} changed, {dropped} dropped, {same} unchanged, {skip} skipped."
    if kept_count := len(plan.absent) - len(plan.dropped):
        outcome += f" Still in the course, but not enrolled in this list: {kept_count}."
    messages.success(request, outcome.format(**plan.counts, dropped=len(plan.dropped)))
    return redirect("people", course_id)


def _parse_checked_integers(request: AuthenticatedRequest, name: str) -> set[int]:
    return {int(value) for value in request.POST.getlist(name) if value.isdecimal() and len(value) < 20}


def _load_posted_sheet(request: AuthenticatedRequest) -> RosterSheet:
    try:
        return deserialize_sheet(request.POST.get("sheet", ""))
    except BadSignature:
        raise BadRequest from None


def _list_non_ascii_cells(sheet: RosterSheet) -> list[str]:
    cells = dict.fromkeys(cell[:40] for row in sheet.rows for cell in row.cells if not cell.isascii())
    return list(cells)[:MAX_ENCODING_EXAMPLES]


def _render_preview(
    request: AuthenticatedRequest, actor: Enrollment, sheet: RosterSheet, packed_upload: str
) -> HttpResponse:
    context: dict[str, object] = {
        "actor": actor,
        "sheet": serialize_sheet(sheet),
        "columns": ColumnMappingForm(None, sheet),
    }
    if packed_upload:
        context |= {
            "upload": packed_upload,
            "encoding_label": ENCODING_LABELS[sheet.encoding],
            "encoding_form": EncodingForm(initial={"encoding": sheet.encoding}),
            "encoding_examples": _list_non_ascii_cells(sheet),
        }
    try:
        plan = rosters.build_import_plan(actor.course, sheet)
    except TableError as error:
        return render(request, "enrollments/preview.html", context | {"error": error, "needs_columns": True})
    shown_lines = list(enumerate(plan.lines[:MAX_LINES_SHOWN]))
    context |= {
        "counts": plan.counts,
        "skipped": [line for line in plan.lines if line.outcome == "skip"][:MAX_LINES_SHOWN],
        "changed_rows": [(index, line, line.person) for index, line in shown_lines if line.changes],
        "hidden_count": sum(bool(line.changes) for line in plan.lines[MAX_LINES_SHOWN:]),
        "absent_rows": [
            (student, plan.withdrawals.get(student.pk)) for student in plan.absent[:MAX_ABSENT_SHOWN]
        ],
        "absent_count": len(plan.absent),
        "withdrawal_count": len(plan.withdrawals),
        "needs_columns": len(sheet.header) > len(sheet.columns) and not any(map(str, plan.people)),
    }
    return render(request, "enrollments/preview.html", context)
