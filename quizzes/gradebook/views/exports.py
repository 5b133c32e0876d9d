"""Views that export grades as files."""

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_GET

from quizzes import permissions
from quizzes.enrollments.queries.matches import find_possibly_joined_ids
from quizzes.gradebook.forms.filters import LmsExportForm, SpreadsheetExportForm
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.gradebook.queries.scores import is_counted_in_total
from quizzes.gradebook.tables.grade_sheets import iter_part_rows, iter_score_rows
from quizzes.gradebook.tables.lms_files import LmsExport
from quizzes.gradebook.tables.lms_formats import FORMATS
from quizzes.web.downloads import build_csv_archive_download, build_table_download
from quizzes.web.requests import AuthenticatedRequest

MAX_UNMATCHED_SHOWN = 500


@require_GET
def export_grades(request: AuthenticatedRequest, course_id: int) -> HttpResponseBase:
    """Render the export page, or return the spreadsheet if the query parameters are valid."""
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    quizzes = list_gradebook_quizzes(actor.course)
    form = SpreadsheetExportForm(actor, quizzes, request.GET or None)
    if not form.is_valid():
        context = {
            "actor": actor,
            "quizzes": quizzes,
            "sheet_form": form,
            "lms_form": LmsExportForm(actor, quizzes),
        }
        return render(request, "gradebook/export.html", context)
    students, zeros, extension = form.get_students(), form.cleaned_data["zeros"], form.cleaned_data["format"]
    if quiz := form.chosen_quiz:
        return build_table_download(iter_part_rows(quiz, students, zeros), f"{quiz.title} marks", extension)
    return build_table_download(
        iter_score_rows(actor.course, quizzes, students, zeros), f"{actor.course.title} grades", extension
    )


@require_GET
def export_to_lms(request: AuthenticatedRequest, course_id: int) -> HttpResponseBase:
    """Render the LMS export report, or return the file if the query has `download`."""
    actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
    quizzes = list_gradebook_quizzes(actor.course)
    form = LmsExportForm(actor, quizzes, request.GET or None)
    if not form.is_valid():
        return render(request, "gradebook/export_lms.html", {"actor": actor, "form": form})
    data, quiz = form.cleaned_data, form.chosen_quiz
    lms = FORMATS[data["format"]]
    selected_quizzes = [quiz] if quiz else list(filter(is_counted_in_total, quizzes))
    export = LmsExport(
        lms,
        actor.course,
        selected_quizzes,
        form.get_students(),
        zeros=data["zeros"],
        column=data["column"],
        maximum=data["maximum"],
        possibly_joined_ids=find_possibly_joined_ids(actor.course),
    )
    if "download" in request.GET:
        title, csv_options = f"{quiz or actor.course} {data['format']}", {"bom": False, **lms.dialect}
        if len(export.files) == 1:
            return build_table_download(export.iter_file_rows(export.files[0]), title, "csv", **csv_options)
        tables = [
            (selected_quizzes[indexes[0]].title, export.iter_file_rows(indexes)) for indexes in export.files
        ]
        return build_csv_archive_download(tables, title, **csv_options)
    report = export.report
    context = {
        "actor": actor,
        "form": form,
        "export": export,
        "report": report,
        "unmatched": report.unmatched[:MAX_UNMATCHED_SHOWN],
    }
    return render(request, "gradebook/export_lms.html", context)
