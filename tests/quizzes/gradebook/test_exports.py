import csv
import io
from decimal import Decimal
from zipfile import ZipFile

import openpyxl
import pytest
from django.urls import reverse

from engine.api import add_formula_guards
from quizzes.enrollments.services.rosters import import_roster
from quizzes.enrollments.tables import read_sheet
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.gradebook.services import overrides
from quizzes.gradebook.tables import grade_sheets
from quizzes.models import Enrollment, Section
from quizzes.permissions import get_visible_students
from quizzes.tabular.writing import (
    iter_csv_chunks,
    iter_xlsx_chunks,
    remove_formula_guards,
)
from tests.factories import CORRECT_ANSWERS, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    download_sheet,
    override_mark,
    run_regrade,
)

FORMULA_LIKE_ROWS = [
    ["name", "change"],
    ["=1+1", -3],
    ["-Ann", Decimal("-0.50")],
    ["@x", -1.5],
    ["http://a.test", "007"],
]


def test_csv_guards_formula_text_and_keeps_negative_numbers():
    written = b"".join(iter_csv_chunks(FORMULA_LIKE_ROWS)).decode()
    assert written == "\ufeffname,change\r\n'=1+1,-3\r\n'-Ann,-0.50\r\n'@x,-1.5\r\nhttp://a.test,007\r\n"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text",
    ["x;=1+1;", "x\t=1+1\t", "x\n=1+1", "x\r@A1", 'x;"=1+1";', "x; +1+1;", " =1+1", "x,=1+1,", "1; -2"],
)
def test_csv_has_no_formula_under_any_delimiter(text, delimiter):
    written = b"".join(iter_csv_chunks([["id", text, "end"]], bom=False)).decode()
    cells = [
        cell for row in csv.reader(io.StringIO(written, newline=""), delimiter=delimiter) for cell in row
    ]
    assert [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))] == []
    assert remove_formula_guards(add_formula_guards(text)) == text


def test_xlsx_writes_formula_text_as_unchanged_strings():
    worksheet = openpyxl.load_workbook(io.BytesIO(b"".join(iter_xlsx_chunks(FORMULA_LIKE_ROWS)))).active
    assert [list(row) for row in worksheet.values] == FORMULA_LIKE_ROWS
    assert {(cell.data_type, cell.hyperlink) for cell in worksheet["A"]} == {("s", None)}


def test_export_with_zeros_fills_only_missing_scores(client_for, course, instructor, student, classmate):
    quiz = make_quiz(instructor, [WITH_TEXT])
    create_graded_attempt(quiz, student, WRITTEN)
    overrides.excuse_student(instructor, quiz, enroll_user(course, "eve"), "ill")
    client = client_for(instructor)
    assert [row[6] for row in download_sheet(client, course)] == [
        "Quiz 1 (out of 4)",
        "",
        "Excused",
        "Not marked yet",
    ]
    assert [row[6] for row in download_sheet(client, course, zeros="on")[1:]] == [
        "0.00",
        "Excused",
        "Not marked yet",
    ]


def test_part_export_has_row_per_attempt(client_for, course, instructor, student, classmate):
    quiz = make_quiz(instructor, [WITH_TEXT], max_attempts=2)
    override_mark(instructor, create_graded_attempt(quiz, student, HALF), "sse", "0.25")
    create_graded_attempt(quiz, student, WRITTEN)
    header, *rows = download_sheet(client_for(instructor), course, quiz=quiz.pk, format="xlsx")
    assert header[6:11] == [
        "Quiz score",
        "Attempt",
        "Attempt score",
        "Days late",
        "Q1 Fit a line: Slope (out of 1)",
    ]
    assert [row[6:] for row in rows] == [
        [None] * 8,
        [2.25, 1, 2.25, 0, 1, 1, 0.25, 0],
        [2.25, 2, "Not marked yet", 0, 1, 1, 1, "Not marked yet"],
    ]


def test_export_during_regrade_keeps_original_edition(
    monkeypatch, course, instructor, student, classmate, quiz
):
    monkeypatch.setattr("quizzes.gradebook.queries.rows.STUDENTS_PER_BATCH", 1)
    for enrollment in (student, classmate):
        override_mark(instructor, create_graded_attempt(quiz, enrollment, HALF), "sse", "0.5")
    quizzes, students = list_gradebook_quizzes(course), get_visible_students(instructor)
    files = [
        grade_sheets.iter_score_rows(instructor.course, quizzes, students),
        grade_sheets.iter_part_rows(quizzes[0], students),
    ]
    first_rows = [(next(rows), next(rows))[1][6:] for rows in files]
    run_regrade(instructor, quiz, points=40)
    assert [next(rows)[6:] for rows in files] == first_rows
    assert first_rows[0] == [2.5, 2.5, 4]


@pytest.fixture
def export_to_lms(client_for, course, instructor, quiz):
    """Ana has a score and every id, Bo is excused, Cy has no score, and Di has a score but no ids."""
    section = Section.objects.create(course=course, name="A")
    ids = {"student_id": "007", "lms_id": "9001", "email": "ana@example.edu", "section": section}
    create_graded_attempt(quiz, enroll_user(course, "ana", family_name="Abel", **ids), HALF)
    bo = enroll_user(course, "bo", family_name="Berg", email="bo@example.edu")
    overrides.excuse_student(instructor, quiz, bo, "ill")
    enroll_user(course, "cy", family_name="Cole", email="cy@example.edu")
    create_graded_attempt(quiz, enroll_user(course, "di", family_name="Diaz"), CORRECT_ANSWERS)
    Enrollment.objects.filter(username="di").update(username="")

    def request_export(name, **query):
        url = reverse("export_to_lms", args=[course.pk])
        return client_for(instructor).get(url, {"format": name, "quiz": quiz.pk} | query)

    return request_export


def read_lines(response):
    return response.getvalue().decode().splitlines()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "canvas",
            [
                "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (48213)",
                "    Points Possible,,,,,4.00",
                '"Abel, Ana",9001,007,ana,A,2.00',
                '"Berg, Bo [bo]",,,bo,,EX',
            ],
        ),
        ("moodle", ["Email address,Quiz 1", "ana@example.edu,2.00"]),
        ("moodle-id", ["ID number,Quiz 1", "007,2.00"]),
        ("blackboard", ['"Username","quiz 1 [Total Pts: 4 Score] |730152"', '"ana","2.00"']),
        (
            "brightspace",
            ["OrgDefinedId,Username,Quiz 1 Points Grade,End-of-Line Indicator", "#007,#ana,2.00,#"],
        ),
    ],
)
def test_lms_export_matches_each_format(course, export_to_lms, name, expected):
    course.lms_columns = [
        "Quiz 10 (5)",
        "Quiz 1 (48213)",
        "Quiz 1 (11)",
        "quiz 1 [Total Pts: 4 Score] |730152",
        "Quiz 1 Points Grade <Numeric MaxPoints:4 Weight:10>",
    ]
    course.lms_column_maxima = {"Quiz 1 (48213)": "4.00"}
    course.save()
    assert read_lines(export_to_lms(name, download=1)) == expected
    page = export_to_lms(name)
    assert "Diaz, Di" in page.text and "No usable" in page.text


def test_canvas_export_escapes_reserved_headings_and_omits_numeric_ids(quiz, export_to_lms):
    quiz.title = "Final Grade Check"
    quiz.save()
    Enrollment.objects.filter(username="ana").update(student_id="12.345.678", lms_id="")
    header, _, ana, _ = read_lines(export_to_lms("canvas", download=1))
    assert (header.split(",")[-1], ana) == ("Final-Grade Check", '"Abel, Ana [ana]",,,ana,A,50%')


def test_lms_export_with_duplicate_email_prefers_roster_student(course, quiz, export_to_lms):
    create_graded_attempt(quiz, enroll_user(course, "mal", email="ANA@example.edu", self_declared=True), {})
    assert read_lines(export_to_lms("moodle", download=1))[1:] == ["ana@example.edu,2.00"]
    assert "Someone else in the course has the same email address" in export_to_lms("moodle").text


def test_lms_export_with_column_uses_that_heading(course, export_to_lms):
    course.lms_columns = [column] = ["HW [Total Pts: 20 Score] |7"]
    course.save()
    assert "a text column worth 0 points" in export_to_lms("blackboard").text
    assert "out of 20, so scores out of 4 are scaled" in export_to_lms("blackboard", column=column).text
    assert read_lines(export_to_lms("blackboard", column=column, download=1)) == [
        f'"Username","{column}"',
        '"ana","10.00"',
    ]
    assert "did not come from Canvas" in export_to_lms("canvas", column=column, download=1).text


def test_lms_export_of_all_quizzes_omits_practice_and_has_no_empty_cell(course, instructor, export_to_lms):
    ana, cy = (course.enrollments.get(username=name) for name in ("ana", "cy"))
    for students in ([ana], [ana, cy], []):
        extra_quiz = make_quiz(instructor, [TEXTBOOK])
        for student in students:
            overrides.override_total(instructor, extra_quiz, student, Decimal(1), "By hand")
    create_graded_attempt(make_quiz(instructor, title="Drill", kind="practice"), ana, {})
    archive = ZipFile(io.BytesIO(export_to_lms("moodle", quiz="", download=1).content))
    assert [archive.read(name).decode().splitlines() for name in archive.namelist()] == [
        ["Email address,Quiz 1,Quiz 1 #2", "ana@example.edu,2.00,1.00"],
        ["Email address,Quiz 1 #3", "ana@example.edu,1.00", "cy@example.edu,1.00"],
    ]
    assert "a zip of 2 files" in export_to_lms("moodle", quiz="").text


@pytest.mark.parametrize(
    ("points_possible", "expected"),
    [("100.00", "50.00"), ('"1.000,00"', "500.00"), ("15", "7.50"), ("0.00", "2.00"), ("(read only)", "50%")],
)
def test_canvas_export_is_scaled_to_the_uploaded_column(instructor, export_to_lms, points_possible, expected):
    gradebook = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (48213)\n,,,,,Manual Posting\n"
        f'    Points Possible,,,,,{points_possible}\n"Abel, Ana",9001,007,ana,A,\n'
    )
    import_roster(instructor, read_sheet(gradebook))
    assert read_lines(export_to_lms("canvas", download=1))[2] == f'"Abel, Ana",9001,007,ana,A,{expected}'


def test_lms_export_is_scaled_to_the_entered_maximum(export_to_lms):
    assert read_lines(export_to_lms("moodle", maximum="10", download=1))[1:] == ["ana@example.edu,5.00"]
    assert "Choose the quiz" in export_to_lms("moodle", maximum="10", quiz="").text


@pytest.mark.parametrize(("joiner_name", "expected_zeros"), [("Eve", ["cy", "flo"]), ("Nickname", ["cy"])])
def test_unmatched_joiner_has_no_row_and_causes_no_zero(
    course, quiz, export_to_lms, joiner_name, expected_zeros
):
    for name in ("eve", "flo"):
        course.enrollments.create(
            given_name=name.title(), family_name="Lee", username=name, lms_id=ord(name[0])
        )
    joiner = enroll_user(course, "joiner", given_name=joiner_name, family_name="Lee", self_declared=True)
    create_graded_attempt(quiz, joiner, CORRECT_ANSWERS)
    rows = list(csv.reader(read_lines(export_to_lms("canvas", zeros="on", download=1))))[2:]
    assert {row[3]: row[5] for row in rows} == {"ana": "50%", "bo": "EX"} | dict.fromkeys(
        expected_zeros, "0%"
    )
    page = export_to_lms("canvas", zeros="on")
    assert "Joined by code" in page.text and "Gets no 0" in page.text
