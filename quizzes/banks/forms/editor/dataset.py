"""The editor control for a data set, which is uploaded or pasted and then kept as editable text."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django import forms
from django.core.signing import BadSignature

from engine.api import ENCODING_LABELS, MAX_COLUMNS, MAX_ROWS
from quizzes.banks.forms.editor.dataset_preview import TablePreview, build_table_preview
from quizzes.banks.forms.editor.fields import (
    POSTED,
    EditorControl,
    FieldControl,
    MultiSelectControl,
    Schema,
    SelectControl,
    TextControl,
)
from quizzes.banks.tables import (
    DataTable,
    ReadOptions,
    extract_text,
    format_row_numbers,
    format_tsv,
    parse_row_numbers,
    read_data_table,
)
from quizzes.tabular.reading import MAX_BYTES, TableError
from quizzes.web.forms.encodings import build_encoding_field, pack_upload, unpack_upload

DEFAULT_PREDICTOR_COUNT = 5
REDRAW_ON_CHANGE = {"hx-post": "", "hx-trigger": "change"}
OPTION_SCHEMAS: dict[str, Schema] = {
    "data_header_row": {"title": "Row of headings", "description": "Empty finds it. 0 if there is none."},
    "data_variables_in": {
        "title": "Each variable is",
        "enum": ["columns", "rows"],
        "labels": {"columns": "A column", "rows": "A row (transpose)"},
    },
    "data_excluded_rows": {"title": "Rows to leave out", "description": "Such as 4, 9-12."},
    "data_kept_rows": {"title": "Rows to keep", "description": "Cases that were taken for totals or notes."},
    "decimal_mark": {
        "title": "Decimal mark",
        "enum": [".", ","],
        "labels": {".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
    },
}


class DataSetControl(FieldControl):
    template = "banks/controls/dataset.html"
    has_multiple_predictors = False

    def build_fields(self, initial: Any) -> None:
        self.label = "The data"
        self.help = "One row for each case, under a row of headings. You can paste it from a spreadsheet."
        super().build_fields(initial)
        self._add_upload_fields()
        self.options = [
            (SelectControl if "enum" in schema else TextControl)(self.form, name, schema, POSTED)
            for name, schema in OPTION_SCHEMAS.items()
        ]
        self.header_row, self.variables_in, self.excluded_rows, self.kept_rows, self.mark = self.options
        for option in (self.header_row, self.variables_in):  # these change the response choices
            option.field.field.widget.attrs |= REDRAW_ON_CHANGE
        self.table = DataTable()
        try:
            if upload := self.form.files.get("data_file"):
                self._load_upload(upload.read(MAX_BYTES + 1))
            else:
                self._apply_selected_encoding()
        except TableError as error:
            self.record_error(str(error))
        try:
            if initial is not POSTED and initial:
                self._read_stored_columns(initial)
            elif self.text.strip() and not self.table.columns:
                self.table = read_data_table(self.text, self._parse_options())
        except TableError as error:
            self.record_error(str(error))

    def _add_upload_fields(self) -> None:
        encoding = build_encoding_field(
            "If letters are wrong, choose another. That undoes corrections below."
        )
        encoding.widget.attrs |= REDRAW_ON_CHANGE
        self.form.fields |= {
            "data_file": forms.FileField(
                label="Upload a file",
                help_text=f"CSV, text or Excel, up to {MAX_ROWS:,} rows. It replaces the drawn numbers.",
                required=False,
                widget=forms.FileInput(REDRAW_ON_CHANGE),
            ),
            "data_encoding": encoding,
            "data_upload": forms.Field(widget=forms.HiddenInput, required=False),
            "data_decoded_as": forms.Field(widget=forms.HiddenInput, required=False),
        }

    def _load_upload(self, data: bytes) -> None:
        text, encoding = extract_text(data)
        # An invalid file must not replace existing data. If there is none, show its text for correction.
        if self.text.strip():
            self.table = read_data_table(text)
        self._set_text(text, encoding)
        self.form.data["data_upload"] = "" if encoding == "utf-8" else pack_upload(data)
        for option in self.options:
            self.form.data[option.name] = ""

    def _apply_selected_encoding(self) -> None:
        encoding = self.form.data.get("data_encoding", "")
        if encoding in ENCODING_LABELS and encoding != self.form.data.get("data_decoded_as"):
            with suppress(BadSignature):
                self._set_text(*extract_text(unpack_upload(self.form.data.get("data_upload", "")), encoding))

    def _set_text(self, text: str, encoding: str) -> None:
        self.form.data[self.name] = text
        self.form.data["data_encoding"] = self.form.data["data_decoded_as"] = encoding

    def _read_stored_columns(self, columns: dict[str, list[Any]]) -> None:
        """Parse stored `columns`, setting explicit options if defaults would not read every row as a case."""
        row_count = max(map(len, columns.values()))
        with suppress(TableError):
            self.table = read_data_table(self.text)
            layout = self.table.layout
            if layout.header and layout.header.cells == list(columns) and len(layout.cases) == row_count:
                return
        self.form.data[self.header_row.name], self.form.data[self.variables_in.name] = "1", "columns"
        try:
            kept_rows = list(read_data_table(self.text, self._parse_options()).layout.omitted_rows)
        except TableError:
            kept_rows = list(range(2, row_count + 2))
        self.form.data[self.kept_rows.name] = format_row_numbers(kept_rows)
        self.table = read_data_table(self.text, self._parse_options())

    def _parse_options(self) -> ReadOptions:
        header_row = self.header_row.text.strip()
        if header_row and not (header_row.isdecimal() and len(header_row) < 10):
            raise TableError(f"The row of headings must be a row number or 0, not “{header_row[:20]}”.")
        return ReadOptions(
            header_row=int(header_row) if header_row else None,
            transpose={"rows": True, "columns": False}.get(self.variables_in.text),
            excluded_rows=parse_row_numbers(self.excluded_rows.text),
            kept_rows=parse_row_numbers(self.kept_rows.text),
        )

    @cached_property
    def _parsed_columns(self) -> tuple[dict[str, Any], dict[str, str]]:
        return self.table.parse_columns(self.mark.get_value() or "")

    @property
    def encoding_label(self) -> str:
        """The name of the uploaded file's encoding, or "" if that file was UTF-8."""
        encoding = self.form.data.get("data_decoded_as", "")
        return ENCODING_LABELS.get(encoding, "") if self.form.data.get("data_upload") else ""

    @property
    def preview(self) -> TablePreview | None:
        return build_table_preview(self.table, self._parsed_columns[1]) if self.table.columns else None

    @property
    def are_options_open(self) -> bool:
        return bool(self.errors or self.decimal_warnings or any(option.text for option in self.options))

    def make_field(self) -> forms.Field:
        return forms.Field(widget=forms.Textarea({"spellcheck": "false"}))

    def format_initial(self, initial: Any) -> list[str]:
        return [format_tsv(initial)] if initial else []

    def build_response_control(self, initial: Any) -> EditorControl:
        """Build the response select. A new table defaults to column y, or else its last numeric column."""
        headings = {heading.casefold(): heading for heading in self.table.numeric_headings}
        requested = (self.form.data.get("response", "") if initial is POSTED else initial or "y").casefold()
        self.is_new = bool(headings) and requested not in headings
        self.response = headings.get(requested) or headings.get("y") or next(reversed(headings.values()), "y")
        schema = {"title": "Response", "default": "y", **self._build_column_schema()}
        return ColumnSelectControl(self.form, "response", schema, self.response)

    def build_predictors_control(self, initial: Any) -> EditorControl:
        if self.is_new:
            others = [heading for heading in self.table.numeric_headings if heading != self.response]
            measured = [heading for heading in others if not self.table.is_index_column(heading)] or others
            initial = measured[: DEFAULT_PREDICTOR_COUNT if self.has_multiple_predictors else 1]
        schema = {"title": "Predictors", "description": "With none ticked, all are used."}
        self.predictors = ColumnMultiSelectControl(
            self.form, "predictors", schema | {"items": self._build_column_schema()}, initial
        )
        return self.predictors

    def _build_column_schema(self) -> Schema:
        return {
            "enum": list(self.table.numeric_headings),
            "labels": {heading: heading for heading in self.table.numeric_headings},
        }

    @property
    def selected_headings(self) -> list[str]:
        selected = self.predictors.get_value()
        return [
            heading
            for heading in self.table.numeric_headings
            if not selected or heading in (*selected, self.response)
        ]

    def get_value(self) -> Any:
        """Return the selected columns and, within `MAX_COLUMNS`, the other valid ones for later selection."""
        (columns, errors), selected = self._parsed_columns, self.selected_headings
        for heading in selected:
            if heading in errors:
                self.record_error(errors[heading])
        if len(columns) > MAX_COLUMNS:
            numeric = self.table.numeric_headings
            kept = numeric if len(numeric) <= MAX_COLUMNS else selected
            columns = {heading: columns[heading] for heading in kept if heading in columns}
        return columns or None

    @property
    def decimal_warnings(self) -> list[str]:
        return [] if self.mark.text else self.table.list_decimal_warnings(self.selected_headings)


class ColumnSelectControl(SelectControl):
    template = "banks/controls/column_choice.html"


class ColumnMultiSelectControl(MultiSelectControl):
    template = "banks/controls/column_choice.html"
