import json
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.enrollments.services import registration
from quizzes.enrollments.services.rosters import build_import_plan, import_roster
from quizzes.enrollments.tables import read_sheet
from quizzes.models import AuditEntry, Enrollment, User

ROSTERS = Path(__file__).with_name("rosters")
EXPECTED = json.loads((ROSTERS / "expected.json").read_bytes())
FIELDS = ["email", "username", "student_id", "given_name", "family_name"]


def list_student_values(course, *fields):
    return list(course.enrollments.filter(role="student").order_by("pk").values_list(*fields or FIELDS))


def import_source(instructor, source):
    return import_roster(instructor, read_sheet(source.read_bytes() if isinstance(source, Path) else source))


def confirm_import(client, preview, **changes):
    selected_indexes = [index for index, *_ in preview.context["changed_rows"]]
    url = reverse("confirm_roster", args=[preview.context["actor"].course_id])
    return client.post(url, {"sheet": preview.context["sheet"], "line": selected_indexes} | changes)


@pytest.mark.parametrize("name", EXPECTED)
def test_sample_roster_import_is_idempotent(name, client_for, instructor, course):
    client = client_for(instructor)

    def preview():
        with (ROSTERS / name).open("rb") as file:
            return client.post(reverse("import_roster", args=[course.pk]), {"file": file})

    first = preview()
    assert list_student_values(course) == []
    confirm_import(client, first)
    assert list_student_values(course) == [
        tuple(person[field] or "" for field in FIELDS) for person in EXPECTED[name]
    ]
    assert User.objects.count() == 1

    before = list_student_values(course, "pk", "updated_at"), AuditEntry.objects.count()
    assert preview().context["counts"]["same"] == 6
    confirm_import(client, first)
    assert (list_student_values(course, "pk", "updated_at"), AuditEntry.objects.count()) == before


def test_imports_from_different_systems_update_same_enrollments(instructor, course):
    for name in [
        "canvas_gradebook.csv",
        "moodle_grades.csv",
        "excel_windows1252.csv",
        "blackboard_gradebook_utf16.xls",
    ]:
        import_source(instructor, ROSTERS / name)
    assert list_student_values(course) == [
        tuple(person[field] for field in FIELDS) for person in EXPECTED["brightspace_grades.csv"]
    ]
    assert list_student_values(course, "lms_id", "section__name")[:2] == [
        ("51001", "STAT 201-01"),
        ("51038", "STAT 201-01 and STAT 201-L2"),
    ]
    course.refresh_from_db()
    assert course.lms_columns[1:] == [
        "Regression Quiz 1 [Total Pts: 10 Score] |730152",
        "Regression Quiz 1 (48213)",
    ]


def test_id_without_leading_zeros_matches_and_keeps_stored_id(instructor, course):
    for student_id in ["742", "00742", "742"]:
        import_source(instructor, f"Student ID,Name\n{student_id},Ada King")
    assert list_student_values(course, "student_id") == [("00742",)]


def test_email_change_invalidates_personal_link(instructor, course):
    import_source(instructor, "Student ID,Email\n7,wrong@x.edu")
    token = registration.build_link_path(course.enrollments.get(student_id="7")).split("/")[2]
    [line] = import_source(instructor, "Student ID,Email\n7,right@x.edu").lines
    assert (line.outcome, line.reason) == ("change", "Email was wrong@x.edu.")
    assert registration.find_enrollment_by_token(token) is None


def test_conflicting_rows_are_skipped(instructor, course):
    import_source(instructor, "Name,Student ID,Username\nAda,1,ada\nBo,2,bo\nCy,3,cy\nDi,4,di\nEd,5,ed")
    course.enrollments.filter(username="di").update(dropped=True)
    plan = build_import_plan(course, read_sheet("Student ID,Username\n1,bo\n9,cy\n4,\n,INES\n5,\n,ed"))
    assert [line.reason for line in plan.lines] == [
        "Fits two people in the course: Ada and Bo.",
        "Fits Cy, but their student ID is 3.",
        "Dropped from this course. Restore them under People.",
        "On this course's staff.",
        "",
        "The same student as row 6.",
    ]


def test_import_skips_unchecked_rows_and_drops_only_checked_students(
    client_for, instructor, student, classmate
):
    client, course = client_for(instructor), instructor.course
    preview = client.post(reverse("import_roster", args=[course.pk]), {"text": "a@x.edu, b@x.edu"})
    assert dict(preview.context["absent_rows"]) == {student: None, classmate: None}
    confirm_import(client, preview, line=[1], drop=[student.pk, instructor.pk])
    assert list_student_values(course, "email", "dropped") == [("", True), ("", False), ("b@x.edu", False)]
    assert not Enrollment.objects.get(pk=instructor.pk).dropped


def test_withdrawn_student_is_offered_for_dropping_and_counted(client_for, instructor, course):
    client = client_for(instructor)
    import_source(instructor, "Username\nada\nbo\ncy")
    text = "Username,Status\nada,Enrolled\ncy,Withdrew\ndi,Waitlist"
    preview = client.post(reverse("import_roster", args=[course.pk]), {"text": text})
    rows = preview.context["absent_rows"]
    assert [(student.username, status) for student, status in rows] == [
        ("cy", "Listed as Withdrew."),
        ("bo", None),
    ]
    page = client.get(confirm_import(client, preview, drop=[rows[0][0].pk]).url)
    assert "0 added, 0 changed, 1 dropped" in page.text
    assert "not enrolled in this list: 1." in page.text
    assert list_student_values(course, "username", "dropped") == [("ada", False), ("bo", False), ("cy", True)]


LABS = "Username,Section\na,301-001 and 301-L01\nb,301-001 and 301-L02\n"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (LABS, LABS + "c,301-001", ["301-001 and 301-L01", "301-001 and 301-L02", "301-001"]),
        (LABS, "Username,Section\na,301-001\nb,301-001", ["301-001 and 301-L01", "301-001 and 301-L02"]),
        (LABS, "Username,Section\na,301-L02 and 301-001\nb,301-L02 and 301-001", ["301-001 and 301-L02"] * 2),
        (LABS, "Username,Section\na,301-001\nb,301-001 and 301-L01", ["301-001", "301-001 and 301-L01"]),
        ("Username,Section\na,301-L01\nb,301-001", LABS, ["301-L01", "301-001 and 301-L02"]),
    ],
    ids=["new student without a lab", "lectures only", "other order", "left the lab", "already in the lab"],
)
def test_reimport_resolves_lecture_and_lab_sections(first, second, expected, instructor, course):
    import_source(instructor, first)
    import_source(instructor, second)
    assert [name for (name,) in list_student_values(course, "section__name")] == expected
    assert not any(line.changes for line in import_source(instructor, second).lines)


def test_preview_shows_encoding_and_accepts_override(client_for, instructor, course):
    client = client_for(instructor)

    def upload_roster(encoding):
        file = SimpleUploadedFile("list.csv", "Name,Email\nŠťěpán Wałęsa,s@x.edu".encode(encoding))
        return client.post(reverse("import_roster", args=[course.pk]), {"file": file})

    assert "The file was read as" not in upload_roster("utf-8").text
    page = upload_roster("cp1250")
    assert "read as <strong>Windows-1252" in page.text
    for encoding in ("utf-32", "cp1250"):
        fields = {"sheet": page.context["sheet"], "upload": page.context["upload"], "encoding": encoding}
        page = client.post(reverse("roster_columns", args=[course.pk]), fields)
    assert "read as <strong>Windows-1250" in page.text
    confirm_import(client, page)
    assert list_student_values(course, "given_name", "family_name") == [("Šťěpán", "Wałęsa")]


def test_unknown_headings_open_column_picker(client_for, instructor, course):
    client = client_for(instructor)
    page = client.post(reverse("import_roster", args=[course.pk]), {"text": "Wer;Kennung\nAda King;007"})
    assert page.context["needs_columns"]
    picked = {"sheet": page.context["sheet"], "name": 0, "student_id": 1, "has_header": "on"}
    confirm_import(client, client.post(reverse("roster_columns", args=[course.pk]), picked))
    assert list_student_values(course) == [("", "", "007", "Ada", "King")]


def test_invalid_pasted_text_is_preserved(client_for, instructor, course):
    page = client_for(instructor).post(
        reverse("import_roster", args=[course.pk]), {"text": 'Email,Name\na,"Ada'}
    )
    assert "Line 2 has a quotation mark" in page.text
    assert "a,&quot;Ada" in page.text


def test_large_roster_is_written_in_batches(instructor, course):
    text = "Username,Section\n" + "".join(f"user{n},Lab {n % 20}\n" for n in range(1_000))
    with CaptureQueriesContext(connection) as queries:
        import_source(instructor, text)
    assert (len(list_student_values(course)), course.sections.count()) == (1_000, 20)
    assert len(queries) < 40
