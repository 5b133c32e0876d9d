import io
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from engine.catalog.builtin import load_builtin_specs
from quizzes import tasks
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.gradebook.queries.marking_queue import list_manual_grading_groups
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import AnswerRevision, AnswerSheet, Attempt, Grade, Job, Role, Section
from quizzes.paper_exams.queries import load_answer_fields
from quizzes.paper_exams.services import answer_sheets
from quizzes.paper_exams.tables import format_answer_cell
from tests import factories
from tests.quizzes.paper_exams.support import (
    ALL_PART_KIND_SLUGS,
    HEADER,
    RIGHT,
    download_pdf_text,
    encode_csv,
    generate_papers,
    get_points,
    list_row_errors,
    make_all_kinds_quiz,
    upload_answers,
)


@pytest.fixture
def codes(instructor, quiz, student, classmate):
    papers = generate_papers(instructor, quiz)
    return papers[student].paper_code, papers[classmate].paper_code


def download_template(client, quiz, extension):
    return client.get(reverse("answer_sheet_template", args=[quiz.pk]), {"format": extension}).getvalue()


def serialize_workbook(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_sheet_is_graded_with_follow_through_and_skips_empty_row(instructor, quiz, student, classmate, codes):
    # A slope of 0.9 gives the intercept 4 − 0.9 × 3.
    job = upload_answers(instructor, quiz, [HEADER, [codes[0].lower(), "0.9", "1.3", "", "?"], [codes[1]]])

    [marks] = Grade.objects.get().marks.values()
    assert [mark[1] for mark in marks.values()] == ["incorrect", "follow_through", "blank", "unreadable"]
    assert (get_points(quiz, student), get_points(quiz, classmate)) == (1, None)
    assert (job.result["stored"], job.result["counts"]["new"], job.result["counts"]["empty"]) == (True, 1, 1)
    assert AnswerSheet.objects.get().content is None


def test_sheet_marks_match_online_marks_for_all_part_kinds(instructor, course, client_for, monkeypatch):
    monkeypatch.setattr(answer_sheets, "ITEMS_PER_CHUNK", 2 * len(ALL_PART_KIND_SLUGS))
    quiz = make_all_kinds_quiz(instructor, shuffle=True)
    for _ in range(5):
        course.enrollments.create(family_name="Listed")
    papers = {paper.paper_code: paper for paper in generate_papers(instructor, quiz).values()}
    client, rng, expected = client_for(instructor), np.random.default_rng(0), {}
    book = openpyxl.load_workbook(io.BytesIO(download_template(client, quiz, "xlsx")))
    header, *rows = book.active.rows
    column_indices = {cell.value.split()[0][1:]: index for index, cell in enumerate(header)}
    for row in rows:
        paper = papers[row[0].value]
        answer_fields = load_answer_fields([paper.pk])[paper.pk]
        for item in paper.items.all():
            problem = get_displayed_problem(item.entry)
            [answers] = problem.simulate_answers([item.variant], rng, 0.4)
            for part, mark in problem.mark_answers([item.variant], [answers])[0].items():
                expected[paper.pk, str(item.entry_id), part] = [mark.verdict, mark.mistake]
            for answer_field in answer_fields:
                if answer_field.position == item.position:
                    assert row[column_indices[answer_field.column]].value is None
                    row[column_indices[answer_field.column]].value = format_answer_cell(
                        answer_field, answers[answer_field.part]
                    )

    job = upload_answers(instructor, quiz, serialize_workbook(book))

    assert job.chunks.count() == 3
    assert expected == {
        (grade.attempt_id, entry, part): mark[1:]
        for grade in Grade.objects.all()
        for entry, parts in grade.marks.items()
        for part, mark in parts.items()
    }
    for extension in "csv", "xlsx":
        assert (
            upload_answers(instructor, quiz, download_template(client, quiz, extension)).result["counts"][
                "same"
            ]
            == 5
        )


def test_invalid_sheet_reports_errors_by_row_and_stores_nothing(instructor, course, quiz, codes):
    enrollments = [course.enrollments.create(student_id=f"00{number}") for number in range(1, 6)]
    papers_by_student = generate_papers(instructor, quiz)
    course.enrollments.filter(pk=enrollments[3].pk).update(dropped=True)
    course.enrollments.create(student_id="late")
    rows = [
        ["Midterm, typed by Tom"],
        ["Student ID", *HEADER],
        ["", codes[0], *RIGHT],
        ["", "Z9ZZ9Z", *RIGHT],
        ["", codes[0], *RIGHT],
        ["", codes[1], "0.6", "two", "2/4/2027", "0.6"],
        ["777", "", *RIGHT],
        ["1", "", *RIGHT],
        ["001", papers_by_student[enrollments[1]].paper_code, *RIGHT],
        ["003", "", "0", "6", "2.2", "2.4", "0.6"],
        ["004", "", *RIGHT],
        ["late", "", *RIGHT],
    ]

    job = upload_answers(instructor, quiz, rows)

    expected = [
        (3, "", "Row 5 is for the same paper"),
        (4, "", "code “Z9ZZ9Z”"),
        (5, "", "Row 3 is for the same paper"),
        (6, "Q1b", "no number"),
        (6, "Q1c", "is a date"),
        (7, "", "student ID “777”"),
        (9, "", "printed for another student"),
        (10, "", "under no heading"),
        (11, "", "dropped"),
        (12, "", "No paper was made"),
    ]
    for actual, (row, column, message) in zip(list_row_errors(job), expected, strict=True):
        assert actual[:2] == (row, column) and message in actual[2]
    assert (job.state, AnswerRevision.objects.count(), Grade.objects.count()) == (Job.State.FAILED, 0, 0)
    upload_answers(instructor, quiz, rows, skip_faulty=True)
    assert Grade.objects.get().attempt.enrollment == enrollments[0]


def test_template_uses_text_format_and_date_cell_is_rejected(instructor, quiz, codes, client_for):
    book = openpyxl.load_workbook(io.BytesIO(download_template(client_for(instructor), quiz, "xlsx")))
    sheet = book.active
    assert [cell.value for cell in sheet[1]][:5] == ["Code", "Name", "Student ID", "Section", "Q1a Slope"]
    columns = sheet.column_dimensions["A"]
    assert (columns.number_format, columns.max) == ("@", 8)
    sheet["E2"], sheet["F2"] = date(2027, 3, 5), 2.2

    [(row, column, message)] = list_row_errors(upload_answers(instructor, quiz, serialize_workbook(book)))

    assert (row, column, "is a date" in message) == (2, "Q1a", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Name,Q1a\nSam,1", "No column is headed Code"),
        (b"Code,Slope\nX,1", "such as Q1a"),
        (b"Code,Q1a,1 (a)\nX,1,2", "mean the same"),
        (b"Username,Q1a,Q1b\nsam,1,2", "no column Q1c, Q1d"),
        (b"PK\x03\x04junk", "damaged"),
    ],
)
def test_unusable_file_reports_cause(instructor, quiz, codes, client_for, content, cause):
    job = upload_answers(instructor, quiz, content)
    assert cause in job.error and cause in client_for(instructor).get(job.link).text


def test_upload_is_idempotent_and_correction_keeps_history(instructor, quiz, student, codes, client_for):
    upload_answers(instructor, quiz, [HEADER, [codes[0], "0.60", "9", "2.4", "7"]])
    attempt = student.attempts.get()
    override_part(instructor, attempt.items.get(), "r_squared", Decimal("0.5"))
    again = upload_answers(instructor, quiz, [HEADER, [codes[0], "0.6", "9", "2.4", "7.0"]])
    assert (again.result["counts"]["same"], attempt.grades.count(), attempt.saves.count()) == (1, 1, 1)

    upload_answers(instructor, quiz, [HEADER, [codes[0], "0.6", "2.2", "2.4", "7"]])

    assert (student.attempts.count(), get_points(quiz, student)) == (1, Decimal("3.5"))
    assert list(attempt.grades.order_by("pk").values_list("points", "superseded")) == [(2, True), (3, False)]
    assert [save.changes["1.intercept"] for save in attempt.saves.order_by("pk")] == ["9", "2.2"]
    assert student.audit_entries.latest("pk").summary.startswith("Corrected 1 of the answers")
    history = client_for(instructor).get(reverse("attempt_history", args=[attempt.pk])).text
    assert "Entered from the paper" in history and "Corrected from the paper" in history


def test_sheet_is_stored_on_confirmation_and_skips_conflicting_paper(
    instructor, quiz, student, classmate, codes, client_for
):
    client = client_for(instructor)
    file = SimpleUploadedFile(
        "<b>.csv", encode_csv([HEADER, *([code, *RIGHT] for code in codes), ["<i>", "1"]])
    )
    page = client.post(reverse("upload_answer_sheet", args=[quiz.pk]), {"file": file})["Location"]
    factories.run_jobs()
    report = client.get(page).text
    assert "Store and mark 2 papers, leaving out 1 row" in report and "“&lt;i&gt;”" in report
    assert not Grade.objects.exists()
    upload_answers(instructor, quiz, [HEADER, [codes[1], "0.6"]])

    client.post(page), client.post(page)
    factories.run_jobs()

    assert (get_points(quiz, student), get_points(quiz, classmate)) == (4, 1)
    assert "changed after the sheet was checked" in client.get(page).text
    assert AnswerRevision.objects.count() == 2


def test_sheet_chunk_retried_after_crash_grades_once(instructor, quiz, student, codes):
    chunk = upload_answers(instructor, quiz, [HEADER, [codes[0], *RIGHT]]).chunks.get()
    Grade.objects.all().delete()
    student.attempts.update(state=Attempt.State.SUBMITTED)

    tasks.HANDLERS[chunk.kind](chunk)

    assert (get_points(quiz, student), AnswerRevision.objects.count(), student.audit_entries.count()) == (
        4,
        1,
        1,
    )


def test_assistant_accesses_only_assigned_sections(course, quiz, student, classmate, codes, client_for):
    assistant = factories.enroll_user(course, role=Role.ASSISTANT)
    student.section = Section.objects.create(course=course, name="A")
    student.save()
    assistant.assisted_sections.add(student.section)
    client = client_for(assistant)

    job = upload_answers(assistant, quiz, [HEADER, *([code, *RIGHT] for code in codes)], skip_faulty=True)

    assert (get_points(quiz, student), get_points(quiz, classmate)) == (4, None)
    printouts = [download_pdf_text(client, quiz, **fields) for fields in ({}, {"keys": "1"})]
    for text in *printouts, client.get(quiz.get_paper_url()).text:
        assert "Cleo" not in text and "Sam" in text
    refused = client.post(reverse("print_papers", args=[quiz.pk]), {"papers": classmate.attempts.get().pk})
    assert "No paper has been made" in refused.text and "Cleo" not in client.get(job.link).text
    assert b"Cleo" not in download_template(client, quiz, "csv")


def test_text_answer_is_queued_unless_entered_as_points(instructor, student):
    quiz = factories.make_quiz(instructor, [load_builtin_specs()["justify-a-model"]], points=6)
    paper = generate_papers(instructor, quiz)[student]
    answer_fields = load_answer_fields([paper.pk])[paper.pk]
    header = ["Code", *(answer_field.column for answer_field in answer_fields)]

    for cell, points, group_count in [
        ("It fits best.", None, 1),
        ("1.5 pt", 1.5, 0),
        ("1 pt", 1, 0),
        ("Unsure", None, 1),
    ]:
        upload_answers(
            instructor,
            quiz,
            [header, [paper.paper_code, *(cell * (candidate.kind == "text") for candidate in answer_fields)]],
        )
        assert get_points(quiz, student) == points
        assert len(list_manual_grading_groups([quiz], instructor.course.enrollments.all())) == group_count
