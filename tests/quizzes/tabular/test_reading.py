import io
import zipfile
from datetime import date

import openpyxl
import pytest

from quizzes.tabular.reading import MAX_BYTES, DateText, TableError, read_table

CLEAN = "Größe,y\n1.5,2\n3,4.25\n"


def build_xlsx(*rows, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def build_ods(*rows):
    """Return an ODS file of `rows`. An integer row means that many empty rows, each 300 cells wide."""

    def format_row(values):
        if isinstance(values, int):
            gap = '<table:table-cell table:number-columns-repeated="300"/>'
            return f'<table:table-row table:number-rows-repeated="{values}">{gap}</table:table-row>'
        return f"<table:table-row>{''.join(map(format_cell, values))}</table:table-row>"

    def format_cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    table, file = f'<table:table table:name="A">{"".join(map(format_row, rows))}</table:table>', io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return file.getvalue()


def read_cells(source):
    table = read_table(source)
    return [table.header, *(row.cells for row in table.rows)]


@pytest.mark.parametrize(
    "source",
    [
        *(CLEAN.encode(encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
        *(CLEAN.replace(",", mark) for mark in [";", "\t", "|", ":", " ", "   ", " , "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", ",,\n,,,\n"]),
        f"Heights\nMeasured in May\n\n{CLEAN}",
        "sep=;\n" + CLEAN.replace(",", ";"),
        '"Größe" , "y" \n"1.5","2"\n3,4.25',
        build_xlsx(["Heights"], [], ["Größe", "y"], [1.5, 2], [3.0, 4.25]),
    ],
    ids=lambda source: type(source).__name__,  # a workbook's bytes hold the time
)
def test_common_formats_give_same_cells(source):
    assert read_cells(source) == [["Größe", "y"], ["1.5", "2"], ["3", "4.25"]]


def test_ods_gives_same_cells_as_csv():
    source = build_ods(["Heights"], 2, ["Größe", "y"], [1.5, 2], [3.0, 4.25], 1_000_000)
    assert read_cells(source) == read_cells(CLEAN)
    assert read_table(source).header_number == 4


def test_ods_with_distant_row_is_rejected_within_memory_limit():
    with pytest.raises(TableError, match="too large"):
        read_table(build_ods(["x", "y"], [1, 2], 200_000, [1] * 300))


def test_mixed_chinese_and_latin_text_decodes_as_utf_8():
    text = "Name,R²\n葱拔咖韩,0.5\n" + "Al Lee,0.25\n" * 20
    assert read_table(text.encode()).rows[0].cells == ["葱拔咖韩", "0.5"]


@pytest.mark.parametrize("heading", ["BMI", "ID3", "MZ", "GIF89a", "%PDF", "RIFF", "# coding: cp1252"])
def test_text_that_starts_like_another_format_is_decoded(heading):
    assert read_cells(f"{heading},Größe\n1,2\n3,4\n".encode())[0] == [heading, "Größe"]


def test_decimal_commas_do_not_split_cells():
    text = "Heights, in metres\nMay, 2026\nx;y\n1,5;2\n3,5;4\n"
    assert read_cells(text) == [["x", "y"], ["1,5", "2"], ["3,5", "4"]]


def test_rows_keep_numbers_and_are_padded_to_width():
    table = read_table("Title\n\nx,y\n1,2\n\n3\n")
    assert (table.header_number, table.rows) == (3, [(4, ["1", "2"]), (6, ["3", ""])])


def test_header_under_wide_title_is_found_by_headings():
    table = read_table("Course,STAT,Autumn\nCode,Slope\nA,1\n", {"Code", "Slope"}.__contains__)
    assert table.header == ["Code", "Slope"]


def test_workbook_cells_match_displayed_text():
    def set_padded_format(sheet):
        sheet["A2"].number_format = "000000"

    [_, row] = read_cells(
        build_xlsx(["a", "b", "c"], [742, date(2026, 1, 2), 0.1 + 0.2], change=set_padded_format)
    )
    assert row == ["000742", "2026-01-02", "0.3"]
    assert [isinstance(cell, DateText) for cell in row] == [False, True, False]


def build_zip(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("build_source", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b" \n,,\n", "empty"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not a table"),
        (lambda: 'x,y\n1,"2\n3,4\n', "Line 2 has a quotation mark"),
        (lambda: build_xlsx(["x"])[:200], "damaged"),
        (lambda: build_zip("word/document.xml", "text"), "not a spreadsheet"),
        (lambda: b"x" * (MAX_BYTES + 1), "10 MB"),
        (lambda: build_zip("xl/workbook.xml", b" " * 61_000_000), "unpacks to more"),
        (lambda: "x," * 2001, "too large"),
        (lambda: build_xlsx(["x"], change=lambda sheet: sheet.cell(9, 16_384, "far")), "too large"),
    ],
)
def test_invalid_file_is_rejected_with_cause(build_source, cause):
    with pytest.raises(TableError, match=cause):
        read_table(build_source())


def test_notes_sheet_before_data_is_skipped():
    def add_notes(sheet):
        sheet.parent.create_sheet("Read me", 0).append(["Exported in May"])

    assert read_cells(build_xlsx(["x", "y"], [1, 2], change=add_notes)) == [["x", "y"], ["1", "2"]]
