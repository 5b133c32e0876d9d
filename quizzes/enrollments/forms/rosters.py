from dataclasses import replace
from typing import Any

from django import forms
from django.core import signing

from quizzes.enrollments.tables import FIELD_LABELS, RosterSheet, read_sheet
from quizzes.tabular.reading import MAX_BYTES, NumberedRow, TableError
from quizzes.web.forms.encodings import build_encoding_field

SALT = "roster sheet"


class RosterForm(forms.Form):
    file = forms.FileField(
        required=False, help_text="CSV, TSV, TXT or a workbook, up to 10 MB. Other columns are ignored."
    )
    text = forms.CharField(
        label="Or paste it",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 7, "spellcheck": "false"}),
        help_text="Cells from a spreadsheet, or addresses such as Ada Lovelace <ada@example.edu>.",
    )

    def __init__(self, *args: Any, encoding: str = "") -> None:
        super().__init__(*args)
        self.encoding = encoding

    def clean(self) -> None:
        if self.errors:
            return
        file, text = self.cleaned_data["file"], self.cleaned_data["text"]
        if bool(file) == bool(text.strip()):
            raise forms.ValidationError("Either choose a file or paste a list.")
        self.upload: bytes = file.read(MAX_BYTES + 1) if file else b""
        try:
            self.sheet = read_sheet(self.upload or text, self.encoding)
        except TableError as error:
            self.add_error("file" if file else "text", str(error))


def serialize_sheet(sheet: RosterSheet) -> str:
    """Return `sheet` as a signed form value, so that a roster is not stored unless it is imported."""
    return signing.dumps(vars(sheet), salt=SALT, compress=True)


def deserialize_sheet(packed: str) -> RosterSheet:
    fields = signing.loads(packed, salt=SALT)
    return RosterSheet(**fields | {"rows": [NumberedRow(*row) for row in fields["rows"]]})


class EncodingForm(forms.Form):
    encoding = build_encoding_field("If letters are wrong, choose the one for the language of the names.")


class ColumnMappingForm(forms.Form):
    def __init__(self, data: Any, sheet: RosterSheet) -> None:
        super().__init__(data, initial={**sheet.columns, "has_header": sheet.has_header})
        self.sheet = sheet
        example = sheet.rows[-1 if len(sheet.rows) < 3 else 2].cells if sheet.rows else sheet.header
        choices = [
            (index, f"{heading[:40] or f'Column {index + 1}'} ({cell[:30] or 'empty'})")
            for index, (heading, cell) in enumerate(zip(sheet.header, example, strict=True))
        ]
        for name, label in FIELD_LABELS.items():
            self.fields[name] = forms.TypedChoiceField(
                label=label, choices=[("", "None"), *choices], coerce=int, empty_value=None, required=False
            )
        self.fields["has_header"] = forms.BooleanField(label="The first row holds headings", required=False)

    def build_mapped_sheet(self) -> RosterSheet:
        selected_columns = self.sheet.columns | {name: self.cleaned_data[name] for name in FIELD_LABELS}
        columns = {name: index for name, index in selected_columns.items() if index is not None}
        return replace(self.sheet, columns=columns, has_header=self.cleaned_data["has_header"])
