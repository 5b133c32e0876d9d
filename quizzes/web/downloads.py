from collections.abc import Iterable
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from engine.api import CompiledProblem, Variant, build_data_rows
from quizzes.tabular.writing import XLSX_TYPE, Rows, iter_csv_chunks, iter_xlsx_chunks


def build_table_download(
    rows: Rows, title: str, extension: str = "csv", *, as_text: bool = False, **csv_options: Any
) -> StreamingHttpResponse:
    """Stream `rows` as a file named after `title`, which is untrusted text. `extension` is csv or xlsx."""
    if extension == "xlsx":
        response = StreamingHttpResponse(iter_xlsx_chunks(rows, as_text=as_text), content_type=XLSX_TYPE)
    else:
        response = StreamingHttpResponse(
            iter_csv_chunks(rows, **csv_options), content_type="text/csv; charset=utf-8"
        )
    name = f"{slugify(title, allow_unicode=True)[:100]}.{extension}"
    response["Content-Disposition"] = content_disposition_header(as_attachment=True, filename=name)
    return response


def build_csv_archive_download(
    tables: Iterable[tuple[str, Rows]], title: str, **csv_options: Any
) -> HttpResponse:
    """Return a zip named after `title`, with a numbered CSV file for each (title, rows) of `tables`."""
    disposition = content_disposition_header(True, f"{slugify(title, allow_unicode=True)[:100]}.zip")
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for number, (table_title, rows) in enumerate(tables, 1):
            name = f"{number:02}-{slugify(table_title, allow_unicode=True)[:50]}.csv"
            archive.writestr(name, b"".join(iter_csv_chunks(rows, **csv_options)))
    return HttpResponse(
        content.getvalue(), content_type="application/zip", headers={"Content-Disposition": disposition}
    )


def build_variant_download(problem: CompiledProblem, variant: Variant, title: str) -> StreamingHttpResponse:
    # Some problems keep columns that the student is not shown.
    if not problem.render_statement(variant).has_download:
        raise Http404
    return build_table_download(build_data_rows(problem, variant), title)


def build_yaml_download(title: str, text: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(title) or 'problems'}.yaml")
    headers = {"Content-Disposition": disposition}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)
