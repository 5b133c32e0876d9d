import io
from datetime import timedelta
from decimal import Decimal

import openpyxl
import pytest
from django.utils import timezone

from quizzes.assignments.services import quizzes
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.enrollments.services import members
from quizzes.gradebook.services import overrides
from quizzes.models import Enrollment, Role, Section
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import HALF, override_mark, run_regrade


@pytest.fixture
def grades(course):
    return f"courses/{course.pk}/grades/"


@pytest.fixture
def attempts(course):
    return f"courses/{course.pk}/attempts/"


def summarize_rows(rows):
    return [(row["username"], row["quiz"], row["points"], row["max_points"], row["status"]) for row in rows]


def test_grades_distinguish_missing_excused_and_zero_in_every_format(
    instructor, student, classmate, quiz, grades
):
    other = make_quiz(instructor, title="=Quiz 2")
    make_quiz(instructor, title="Draft", published=False)
    create_graded_attempt(quiz, student, HALF)
    create_graded_attempt(quiz, classmate, {})
    overrides.excuse_student(instructor, other, classmate, "ill")
    api_client = TokenApiClient(instructor)
    rows = api_client.list_results(grades)
    assert summarize_rows(rows) == [
        ("sam", "Quiz 1", 2, 4, "graded"),
        ("sam", "=Quiz 2", None, 4, "missing"),
        ("cleo", "Quiz 1", 0, 4, "graded"),
        ("cleo", "=Quiz 2", None, 4, "excused"),
    ]
    table = api_client.get_csv_rows(grades, page_size=1)
    assert list(table[0]) == list(rows[0])
    assert [(row["quiz"], row["points"]) for row in table] == [
        ("Quiz 1", "2.00"),
        ("'=Quiz 2", ""),
        ("Quiz 1", "0.00"),
        ("'=Quiz 2", ""),
    ]
    header, *lines = openpyxl.load_workbook(io.BytesIO(api_client.get(grades, format="xlsx"))).active.values
    assert [dict(zip(header, line, strict=True)) for line in lines] == rows


def test_xlsx_export_above_row_limit_is_rejected(instructor, student, classmate, quiz, grades, monkeypatch):
    monkeypatch.setattr("quizzes.api.grades.MAX_XLSX_ROWS", 1)
    assert "Ask for CSV" in TokenApiClient(instructor).get(grades, 409, format="xlsx")["detail"]


@pytest.mark.parametrize("size", [1, 2, 3, 4, 12])
def test_grade_rows_are_independent_of_page_size(course, instructor, grades, size):
    for number in range(3):
        make_quiz(instructor, title=f"Quiz {number}")
    for _ in range(4):
        enroll_user(course)
    api_client = TokenApiClient(instructor)
    all_rows = api_client.get(grades)["results"]
    assert len(all_rows) == 12 and len(api_client.get(grades, page_size=size)["results"]) == size
    assert api_client.list_results(grades, page_size=size) == all_rows
    assert api_client.list_results(grades, page_size=size, changed_since="2020-01-01") == all_rows


def test_cursor_after_applied_regrade_is_rejected(instructor, student, classmate, quiz, grades, attempts):
    for enrollment in (student, classmate):
        create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS)
    api_client = TokenApiClient(instructor)
    next_urls = [api_client.get(path, page_size=1)["next"] for path in (grades, attempts)]
    run_regrade(instructor, quiz, points=8, apply=False)
    assert [api_client.get(url)["results"][0]["points"] for url in next_urls] == [4, 4]
    run_regrade(instructor, quiz, points=8)
    for url in next_urls:
        assert "A regrade has changed the marks" in api_client.get(url, 409)["detail"]


def test_changed_since_returns_each_kind_of_change(instructor, student, classmate, quiz, grades, attempts):
    other = make_quiz(instructor, title="Quiz 2")
    attempt = create_graded_attempt(quiz, student, HALF)
    create_graded_attempt(quiz, classmate, HALF)
    api_client, sam, cleo = TokenApiClient(instructor), ("sam", "Quiz 1"), ("cleo", "Quiz 1")
    for change, expected in [
        (lambda: None, []),
        (lambda: create_graded_attempt(other, classmate, CORRECT_ANSWERS), [("cleo", "Quiz 2")]),
        (lambda: override_mark(instructor, attempt, "sse", "1"), [sam]),
        (lambda: overrides.withdraw_override(instructor, student.overrides.get()), [sam]),
        (lambda: quizzes.set_accommodation(instructor, quiz, classmate, extra_attempts=1), [cleo]),
        (lambda: run_regrade(instructor, quiz, points=8), [sam, cleo]),
    ]:
        since = timezone.now().isoformat()
        change()
        for path in (grades, attempts):
            # Unescaped, as people type it: the offset's + arrives as a space.
            rows = api_client.list_results(f"{path}?changed_since={since}")
            assert [(row["username"], row["quiz"]) for row in rows] == expected


def test_lists_contain_only_students_visible_to_role(
    course, instructor, student, classmate, quiz, grades, attempts
):
    section = Section.objects.create(course=course, name="A")
    Enrollment.objects.filter(pk=student.pk).update(section=section)
    assistant = enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(section)
    for enrollment in (student, classmate, instructor):
        create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS)

    def list_usernames(enrollment, path, **query):
        return [row["username"] for row in TokenApiClient(enrollment).list_results(path, **query)]

    for path in (grades, attempts, f"courses/{course.pk}/progress/"):
        assert list_usernames(instructor, path) == ["sam", "cleo"]
        assert list_usernames(instructor, path, username="CLEO") == ["cleo"]
        assert (
            list_usernames(instructor, path, section="A")
            == list_usernames(assistant, path)
            == list_usernames(student, path)
            == ["sam"]
        )
        assert (
            list_usernames(assistant, path, enrollment_id=classmate.pk)
            == list_usernames(student, path, username="cleo")
            == []
        )
    for path in (grades, f"{grades}export/", f"quizzes/{quiz.pk}/marks/export/"):
        file = TokenApiClient(assistant).get(path, format="csv")
        assert b"sam" in file and b"cleo" not in file
    members.drop_enrollment(instructor, classmate)
    assert list_usernames(instructor, grades) == ["sam"]
    assert list_usernames(instructor, grades, include_dropped="true") == ["sam", "cleo"]


def test_attempt_detail_includes_answers_and_marks_per_part(instructor, student, attempts):
    quiz = make_quiz(instructor, due_at=timezone.now() - timedelta(hours=1), late_penalty=10, max_attempts=2)
    attempt = create_graded_attempt(quiz, student, {"slope": "3/5", "intercept": "99", "r_squared": "0.7746"})
    override_mark(instructor, attempt, "intercept", Decimal("0.5"), comment="Nearly", reason="Staff only")
    start_attempt(quiz, student)
    done, running = TokenApiClient(student).list_results(attempts)
    assert done == TokenApiClient(instructor).get(f"attempts/{attempt.pk}/")
    assert (done["points"], done["max_points"], done["days_late"]) == (1.35, 4, 1)
    slope, intercept, sse, r_squared = done["problems"][0]["parts"]
    assert (slope["answer"], slope["points"], slope["verdict"]) == ("3/5", 1, "correct")
    assert (intercept["points"], intercept["overridden"], intercept["comment"]) == (0.5, True, "Nearly")
    assert sse["verdict"] == "blank" and r_squared["mistake"]
    assert "Staff only" not in str(done)
    assert (running["state"], running["points"], running["problems"]) == ("open", None, [])
    assert TokenApiClient(instructor).list_results(attempts, state="open") == [running]


def test_progress_includes_levels_and_frequent_mistakes(course, student, quiz):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS | {"r_squared": "0.7746"})
    [row] = TokenApiClient(student).list_results(f"courses/{course.pk}/progress/")
    [mistake] = row["mistakes"]
    levels = {skill["skill"]: skill["level"] for skill in row["skills"]}
    assert levels.pop(mistake["skill"]) == 0 and set(levels.values()) == {1}
