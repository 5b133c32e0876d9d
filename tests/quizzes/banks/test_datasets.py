import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from quizzes.banks.services import banks
from quizzes.banks.tables import format_tsv, read_data_table
from quizzes.tabular.reading import TableError
from tests.factories import TEXTBOOK
from tests.quizzes.banks.pages import EditorPage

HOUSES = {"Size": [85.5, 120, None, 64.25], "Price": [1250, 2300.5, 990, -12]}


def parse_numeric_columns(source, mark=""):
    table = read_data_table(source)
    return {heading: table.parse_numbers(heading, mark) for heading in table.numeric_headings}


def build_workbook(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        b"Town,Size,Price\nAyr,85.5,1250\nBude,120,2300.5\nCork,,990\nDeal,64.25,-12\n",
        b'Size,Price\r\n85.5,"1,250"\r\n120,"$2,300.50"\r\nNA,990\r\n64.25,-12\r\n',
        "Häuser 2024\n\nSize;Price\n85,5;1.250\n120;2.300,5\n#N/A;990\n\n64,25;−12\n".encode("utf-16"),
        "Sold\tSize\tPrice\n1/2\t85,5\t1250\n3/4\t120\t2300,5\n5/6\t.\t990\n7/8\t64,25\t-12",
        build_workbook([["Houses"], [], list(HOUSES), *zip(*HOUSES.values(), strict=True)]),
        ",Size,Price\n,m²,$\nA,85.5,1250\nB,120,2300.5\nC,,990\nD,64.25,-12\nTotal,269.75,4528.5\nNote",
    ],
    ids=["plain", "thousands", "continental", "pasted with dates", "workbook", "units and totals"],
)
def test_read_data_table_gives_same_columns_for_each_format(source):
    assert parse_numeric_columns(source) == HOUSES
    assert parse_numeric_columns(format_tsv(read_data_table(source).parse_columns()[0])) == HOUSES


def test_missing_and_repeated_headings_lose_no_row_or_column():
    assert parse_numeric_columns("1,2\n3,4") == {"Column 1": [1, 3], "Column 2": [2, 4]}
    assert parse_numeric_columns("x,x\n1,2\n3,4") == {"x": [1, 3], "x (2)": [2, 4]}


def test_last_case_with_average_category_is_kept():
    assert parse_numeric_columns("x,y,state\n1,2,Average\n2,5,Good\n3,4,Average")["y"] == [2, 5, 4]


def test_ambiguous_comma_requires_decimal_mark():
    source = "x;y\n1;1,250\n2;3,500"
    with pytest.raises(TableError, match="“1,250”, in row 2 of “y”, can be read two ways"):
        parse_numeric_columns(source)
    assert parse_numeric_columns(source, ",")["y"] == [1.25, 3.5]
    assert parse_numeric_columns(source, ".")["y"] == [1250, 3500]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x,y\n1,2\n2,4o\n3,5", "“4o”, in row 3 of “y”, is not a number"),
        ("name,y\nAda,2\nBo,4", "two or more columns of numbers"),
        ("x,y\n" + "1,2\n" * 5001, "up to 5,000 rows"),
    ],
    ids=["typing error", "one column", "too long"],
)
def test_invalid_table_raises_error_naming_cause(source, cause):
    with pytest.raises(TableError, match=cause):
        parse_numeric_columns(source)


def upload_file(editor, content):
    return editor.submit_button("data_file", SimpleUploadedFile("data.csv", content))


def test_upload_with_selected_columns_shows_fit_and_sample(author):
    editor = EditorPage(author, family="simple-regression")
    upload_file(editor, b"Name;Id;Hours;Mark\nA;9;1;2,0\nB;4;2;4\nC;7;3;5\nD;1;4;4\nE;3;5;5\nF;2;6;\n")
    assert (editor.fields["response"], editor.fields["decimals"]) == (["Mark"], [""])
    editor.fill_fields({"predictors": ["Hours"]}).submit_button("action", "refresh")
    assert editor.response.context["fit"][:4] == ("Mark = 2.2 + 0.6 × Hours", "0.600", 5, 1)

    editor.fill_fields({"sample.0": "4"}).submit_button("action", "refresh")
    assert len(editor.response.context["preview"].variant["data"]["x"]) == 4
    assert editor.save().latest.spec["data"]["Mark"] == [2, 4, 5, 4, 5, None]


def test_invalid_upload_keeps_existing_data(author, store):
    editor = EditorPage(author, store())
    before = editor.fields["data"]
    upload_file(editor, b"just,words\nand,more")
    assert "columns of numbers" in editor.errors["data"]
    assert editor.fields["data"] == before


def test_ambiguous_point_shows_decimal_warning(author):
    editor = upload_file(
        EditorPage(author, family="simple-regression"), b"x;y\n1;250.000\n2;310.000\n3;305.000\n4;420.000"
    )
    assert "250.000 is read as a decimal" in editor.text
    editor.fill_fields({"decimal_mark": ","}).submit_button("action", "refresh")
    assert editor.response.context["preview"].variant["data"]["y"][0] == 250_000


def test_invalid_cell_is_only_error_and_is_editable(author):
    editor = upload_file(
        EditorPage(author, family="simple-regression"), b"Id,a,b\n1,3,2\n2,5,4o\n3,6,5\n4,9,9"
    )
    assert list(editor.errors) == ["data"]
    editor.fill_fields({"data": editor.fields["data"][0].replace("4o", "4")}).submit_button(
        "action", "refresh"
    )
    assert editor.response.context["preview"].variant["data"] == {"x": [3, 5, 6, 9], "y": [2, 4, 5, 9]}


def test_preview_shows_omitted_rows_and_categories_are_stored(author):
    content = b"Marks\ncase,group,x,y\nA,day,1,52\nB,<b>,2,55\nC,day,4,61\nD,<b>,5,60\nE,day,7,68\n,,19,296\n"
    editor = upload_file(EditorPage(author, family="simple-regression"), content)
    for note in ("Read as 5 cases", "Row 1 left out", "Row 8 left out", "“case” left out", "<s>296</s>"):
        assert note in editor.text
    assert "<b>" not in editor.text
    assert editor.fill_fields({"data_excluded_rows": "4"}).save().latest.spec["data"] == {
        "group": ["day", "day", "<b>", "day"],
        "x": [1, 4, 5, 7],
        "y": [52, 61, 60, 68],
    }


def test_header_row_and_transposing_are_selectable(author):
    editor = upload_file(
        EditorPage(author, family="simple-regression"), b"dose,10,20,40\nyield,3,4,9\nsite,a,b,a"
    )
    editor.fill_fields({"data_variables_in": "rows"}).submit_button("action", "refresh")
    assert list(editor.response.context["editor"].spec["data"]) == ["dose", "yield", "site"]
    upload_file(editor, b"10,20\n1,3\n2,4\n3,9\n4,8")
    assert editor.fields["data_variables_in"] == [""]
    editor.fill_fields({"data_header_row": "1"}).submit_button("action", "refresh")
    assert editor.response.context["editor"].spec["data"] == {"10": [1, 2, 3, 4], "20": [3, 4, 9, 8]}


@pytest.mark.parametrize(
    ("field", "text"), [("data_header_row", "top"), ("data_header_row", "99"), ("data_excluded_rows", "5-2")]
)
def test_invalid_option_is_reported_and_input_is_kept(author, field, text):
    editor = upload_file(EditorPage(author, family="simple-regression"), b"x,y\n1,3\n2,4\n3,9")
    editor.fill_fields({field: text}).submit_button("action", "save")
    assert text in editor.errors["data"]
    assert (editor.fields[field], editor.fields["data"]) == ([text], ["x,y\r\n1,3\r\n2,4\r\n3,9"])


def test_stored_row_that_looks_like_a_total_survives_an_edit(author, bank):
    data = {"10": [1, 2, 3, 4, 10], "20": [2, 5, 6, 9, 22]}
    spec = {"title": "Doses", "family": "simple-regression", "data": data, "response": "20"}
    editor = EditorPage(author, banks.create_problem(bank, spec, bank.owner))
    editor.fill_fields({"data": editor.fields["data"][0].replace("1\t2\r\n2\t5", "1\t3\r\n2\t4")})
    assert editor.save().latest.spec["data"] == data | {"20": [3, 4, 6, 9, 22]}


def test_encoding_is_named_and_selectable(author):
    text = "Długość;Váha\n1;3\n2;4\n3;9\n"
    editor = upload_file(EditorPage(author, family="simple-regression"), text.encode("cp1250"))
    assert "read as <strong>Windows-1252" in editor.text
    editor.fill_fields({"data_encoding": "cp1250"}).submit_button("action", "refresh")
    editor.fill_fields({"data": editor.fields["data"][0].replace("9", "8")}).submit_button(
        "action", "refresh"
    )
    assert editor.response.context["editor"].spec["data"] == {"Długość": [1, 2, 3], "Váha": [3, 4, 8]}
    assert "The file was read as" not in upload_file(editor, text.encode()).text


def test_audit_of_large_dataset_uses_fewer_variants(bank, monkeypatch):
    monkeypatch.setattr(banks, "AUDITED_ROWS", 50)
    assert banks.create_problem(bank, TEXTBOOK, bank.owner).latest.audit["variants"] == 10
