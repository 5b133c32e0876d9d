"""Grading schemes, curves, final grades, projections and students at risk, through pages and files."""

import re
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from django import forms
from django.urls import reverse
from django.utils import timezone

from quizzes.assignments.services.quizzes import create_quiz
from quizzes.courses.services import copy_course, copy_quiz
from quizzes.gradebook.forms.schemes import LettersField
from quizzes.gradebook.queries.released_grades import compute_released_grades, project_grade
from quizzes.gradebook.queries.schemes import (
    GradingScheme,
    LetterMinimum,
    WeightedCategory,
    load_grading_scheme,
)
from quizzes.gradebook.services import overrides, schemes
from quizzes.models import Course, Quiz, Role, Section
from tests.factories import create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.course_grade_oracle import compute_course_grade
from tests.quizzes.gradebook.support import (
    HALF,
    download_sheet,
    get_status_and_points,
    parse_gradebook,
    run_regrade,
)

DAY = timedelta(days=1)
LETTERS = [
    LetterMinimum(letter, Decimal(minimum)) for letter, minimum in zip("ABCF", (90, 75, 50, 0), strict=True)
]
FORM_DATA = {"letters": "A 90\nF 0", "rounding": "hundredth", "late_days": 0, "late_days_per_quiz": 2}


def set_score(instructor, quiz, student, points):
    overrides.override_total(instructor, quiz, student, Decimal(str(points)), "test")


def get_total(enrollment, **query):
    [row] = TokenApiClient(enrollment).list_results(f"courses/{enrollment.course_id}/totals/", **query)
    return row["percent"], row["letter"]


@pytest.fixture
def weighted_quizzes(instructor, student):
    """Homework at 80%, worth 40, and an exam of 100 points with withheld marks, worth 60."""
    homework = make_quiz(instructor, points=10, title="Homework")
    exam = make_quiz(instructor, points=100, title="Exam", kind="exam", marks_release="withheld")
    categories = [
        WeightedCategory("Weekly", Decimal(40), 0, [homework.pk]),
        WeightedCategory("Exams", Decimal(60), 0, [exam.pk]),
    ]
    schemes.save_grading_scheme(instructor, GradingScheme(categories, LETTERS))
    set_score(instructor, homework, student, 8)
    return homework, exam


@pytest.mark.parametrize(("seed", "rounding"), [(0, "hundredth"), (1, "whole"), (2, "down")])
def test_pages_files_and_api_match_oracle(monkeypatch, client_for, course, instructor, seed, rounding):
    monkeypatch.setattr("quizzes.gradebook.queries.rows.STUDENTS_PER_BATCH", 4)
    rng = np.random.default_rng(seed)
    students = [enroll_user(course, name) for name in "abcdef"]
    closing_times = [timezone.now() + (DAY if index % 4 == 3 else -DAY) for index in range(8)]
    quizzes = [
        make_quiz(instructor, points=int(rng.choice([3, 10, 45])), closes_at=time) for time in closing_times
    ]
    ids, maxima = [quiz.pk for quiz in quizzes], {quiz.pk: Fraction(quiz.max_points) for quiz in quizzes}
    scheme = {
        "categories": [
            {"name": "Homework", "weight": 35.5, "drop_lowest": 2, "quiz_ids": ids[:5]},
            {"name": "Exams", "weight": 50, "drop_lowest": 0, "quiz_ids": ids[5:7]},
            {"name": "Final", "weight": 14.5, "drop_lowest": 0, "quiz_ids": ids[7:]},
        ],
        "letters": [{"letter": letter, "minimum": float(minimum)} for letter, minimum in reversed(LETTERS)],
        "extra_credit_quiz_ids": ids[:1],
        "rounding": rounding,
    }
    api = TokenApiClient(instructor)
    api.send_json("put", f"courses/{course.pk}/grading-scheme/", **scheme)
    expected = []
    for student in students:
        scores = {}
        for quiz in quizzes:
            fields = {"enrollment_id": student.pk, "reason": "test"}
            if (draw := rng.random()) < 0.6:
                points = round(float(quiz.max_points) * rng.uniform(0.4, 1), 2)
                api.send_json("post", f"quizzes/{quiz.pk}/overrides/", 201, points=points, **fields)
                scores[quiz.pk] = Fraction(str(points))
            elif draw < 0.75:
                api.send_json("post", f"quizzes/{quiz.pk}/excusals/", 201, **fields)
            elif quiz.closes_at < timezone.now():
                scores[quiz.pk] = 0
        percent, letter = compute_course_grade(scheme, scores, maxima)
        expected.append((float(percent), letter))

    totals = api.list_results(f"courses/{course.pk}/totals/", page_size=5)
    assert [(row["percent"], row["letter"]) for row in totals] == expected == list(map(get_total, students))
    client, texts = client_for(instructor), [f"{percent:g}% {letter}" for percent, letter in expected]
    for extension in ("csv", "xlsx"):
        header, *rows = download_sheet(client, course, format=extension)
        assert header[-6:-1] == ["Homework (%)", "Exams (%)", "Final (%)", "Percent", "Letter"]
        assert [(float(row[-3]), row[-2]) for row in rows] == expected
    page = parse_gradebook(client.get(reverse("gradebook", args=[course.pk]), {"sort": "total"}))
    assert [cells[0] for cells in page.values()] == sorted(
        texts, key=lambda text: float(text.partition("%")[0])
    )
    for student, grade in zip(students, expected, strict=True):
        record = client_for(instructor).get(reverse("student_record", args=[student.pk]))
        own_page = client_for(student).get(reverse("own_grade", args=[course.pk]))
        for response in (record, own_page):
            assert re.findall("<dd>(.*?)</dd>", response.text) == [f"{grade[0]:g}%", grade[1]]


def test_student_view_is_independent_of_withheld_marks(
    client_for, course, instructor, student, weighted_quizzes
):
    _, exam = weighted_quizzes
    pages = []
    for points in (3, 97):
        set_score(instructor, exam, student, points)
        schemes.override_final_grade(instructor, student, Decimal(points), "", "staff only")
        assert get_total(student) == (80, "B")
        page = client_for(student).get(reverse("own_grade", args=[course.pk]), {"target": 85}).text
        pages.append(page.partition("<main")[2])
    assert pages[0] == pages[1] and "Not released yet" in pages[0]
    Quiz.objects.update(marks_released=True)
    assert get_total(student) == (97, "A")
    assert "staff only" not in client_for(student).get(reverse("own_grade", args=[course.pk])).text


@pytest.mark.parametrize("is_published", [True, False])
def test_required_score_is_lowest_that_reaches_target(course, student, weighted_quizzes, is_published):
    Quiz.objects.filter(kind="exam").update(published=is_published)
    projection = project_grade(compute_released_grades(load_grading_scheme(course), student))
    # 0.4 × 80 + 0.6 x = target
    required = [projection.find_required_percent(Decimal(target)) for target in (93, 92, 90, 75, 50, 32)]
    assert required == [None, 100, 96.7, 71.7, 30, 0]


def test_missed_quiz_with_withheld_marks_is_not_remaining_work(course, student, weighted_quizzes):
    Quiz.objects.filter(kind="exam").update(closes_at=timezone.now() - DAY)
    projection = project_grade(compute_released_grades(load_grading_scheme(course), student))
    assert (projection.has_remaining_work, projection.highest_percent) == (False, 32)


def test_preview_counts_letters_and_saves_nothing(client_for, course, instructor, student, weighted_quizzes):
    homework, exam = weighted_quizzes
    set_score(instructor, exam, student, 95)
    stored = load_grading_scheme(course)
    data = FORM_DATA | {"name_1": "Weekly", "weight_1": "10 %", "name_3": "Exams", "weight_3": "80,0"}
    data |= {f"quiz_{homework.pk}": 1, f"quiz_{exam.pk}": 3}
    response = client_for(instructor).get(reverse("preview_grading_scheme", args=[course.pk]), data)
    assert response.context["preview"].letters == [("A", 0, 1), ("F", 0, 0), ("B", 1, 0)]
    assert "add up to 90, not 100" in response.text
    client_for(instructor).post(reverse("grading_scheme", args=[course.pk]), data | {"preview": ""})
    assert load_grading_scheme(course) == stored
    client_for(instructor).post(reverse("grading_scheme", args=[course.pk]), data)
    assert get_total(instructor) == (93.33, "A")
    assert "Letters: A from 90, F from 0." in course.audit_entries.last().summary


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"name_1": "Exams"}, "Give a weight."),
        ({"weight_1": "10"}, "Give a name"),
        ({"name_1": "A", "weight_1": "0"}, "weight above 0"),
        ({"name_1": "A", "weight_1": "NaN"}, "Enter a number"),
        ({"name_1": "a", "weight_1": "1", "name_2": "A", "weight_2": "1"}, "Two categories"),
        ({"letters": "A 90\nB 90"}, "Two letters start at 90%"),
    ],
)
def test_invalid_scheme_names_cause(client_for, course, instructor, data, message):
    response = client_for(instructor).post(reverse("grading_scheme", args=[course.pk]), FORM_DATA | data)
    assert message in response.text and load_grading_scheme(course) == GradingScheme([], [], [])


@pytest.mark.parametrize(
    ("line", "letter", "minimum"),
    [
        *[
            (line, "A-", "90")
            for line in ("A- 90", "A-: 90%", "A-\t90 %", "A-,90", "A- = 90", "A- - 90", "A- ≥ 90")
        ],
        *[(line, "B+", "87") for line in ("B+ 87-89.99", "B+ 89 – 87", "B+ from 87", "B+ >= 87", "B+ 87+")],
        *[(line, "F", "0") for line in ("F <60", "F below 60%", "F: < 60", "F 0-59")],
        ("1,3 89,5", "1,3", "89.5"),
        ("Upper second 60", "Upper second", "60"),
        ("2:1 60", "2:1", "60"),
    ],
)
def test_letter_lines_are_read_as_people_type_them(line, letter, minimum):
    assert LettersField().clean(f"\n {line} \r\n") == [(letter, Decimal(minimum))]


@pytest.mark.parametrize("line", ["A", "90 A", "A 90, B 80", "A 90 100", "A 900", "A90", "90", "A ≤ 90"])
def test_ambiguous_letter_line_is_rejected(line):
    with pytest.raises(forms.ValidationError, match=line):
        LettersField().clean(line)


@pytest.mark.parametrize(
    ("curve", "points", "expected"),
    [("add", "0.5", 2.5), ("add", "3", 4), ("scale", "3", 2.67), ("root", None, 2.83)],
)
def test_curve_raises_marked_scores_only(
    course, instructor, student, classmate, quiz, curve, points, expected
):
    absent = enroll_user(course)
    create_graded_attempt(quiz, student, HALF)
    set_score(instructor, quiz, classmate, 1)
    Quiz.objects.update(closes_at=timezone.now())
    schemes.set_curve(instructor, quiz, curve, points and Decimal(points))
    assert [get_status_and_points(quiz, row)[1] for row in (student, classmate, absent)] == [expected, 1, 0]
    run_regrade(instructor, quiz, points=8)
    assert get_status_and_points(quiz, student)[1] == pytest.approx(2 * expected, abs=0.011)
    schemes.set_curve(instructor, quiz, "none")
    assert get_status_and_points(quiz, student)[1] == 4


def test_curve_preview_saves_nothing(client_for, instructor, student, quiz):
    create_graded_attempt(quiz, student, HALF)
    client, url = client_for(instructor), reverse("preview_curve", args=[quiz.pk])
    preview = client.get(url, {"curve": "add", "points": "1"}).context["preview"]
    assert (preview.quiz_scores.after, preview.percents.before, preview.percents.after) == ([3], [50], [75])
    assert get_status_and_points(quiz, student) == ("graded", 2)
    assert "above 0, and up to 4" in client.get(url, {"curve": "scale", "points": "0"}).text


def test_final_grade_replaces_percent_or_letter(client_for, instructor, student, weighted_quizzes):
    client, url = client_for(instructor), reverse("final_grade", args=[student.pk])
    assert "a letter or both" in client.post(url, {"reason": "appeal"}).text
    client.post(url, {"percent": "90", "reason": "appeal"})
    assert get_total(instructor) == get_total(student) == (90, "A")
    client.post(url, {"letter": "I", "reason": "in hospital"})
    assert get_total(instructor) == (80, "I")
    client.post(reverse("withdraw_final_grade", args=[student.pk]))
    assert get_total(instructor) == (80, "B")


def test_at_risk_list_gives_reasons_within_assisted_sections(client_for, course, instructor):
    section = Section.objects.create(course=course, name="A")
    assistant = enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(section)
    quizzes = [
        make_quiz(instructor, points=10, title=f"Week {week}", due_at=timezone.now() - (9 - week) * DAY)
        for week in range(5)
    ]
    Quiz.objects.filter(pk=quizzes[0].pk).update(closes_at=timezone.now())
    scores = {
        "low": [5] * 5,
        "fine": [7] * 5,
        "falling": [10, 10, 10, 8, 8],
        "absent": [None, None, 10, 10, 10],
    }
    for name, row in (scores | {"extended": scores["absent"]}).items():
        student = enroll_user(course, name, section=section if name == "low" else None)
        for quiz, points in zip(quizzes, row, strict=True):
            if points:
                set_score(instructor, quiz, student, points)
    quizzes[1].accommodations.create(enrollment=student, due_at=timezone.now() + DAY)
    url = reverse("students_at_risk", args=[course.pk])
    response = client_for(instructor).get(url)
    assert [student.username for student, _ in response.context["rows"]] == ["low", "absent", "falling"]
    for reason in ("below 60%", "Missed 1: Week 0.", "not started: Week 1.", "average 80%, down from 100%"):
        assert reason in response.text
    assert [student.username for student, _ in client_for(assistant).get(url).context["rows"]] == ["low"]


def test_course_copy_carries_scheme_but_no_curve(course, instructor, weighted_quizzes):
    homework, exam = weighted_quizzes
    changes = {
        "extra_credit_quiz_ids": [homework.pk],
        "rounding": "whole",
        "late_days": 4,
        "send_zeros_to_lms": False,
    }
    source = schemes.save_grading_scheme(instructor, load_grading_scheme(course)._replace(**changes))
    schemes.set_curve(instructor, exam, "root")
    instructor.course = Course.objects.get(pk=course.pk)
    copy = copy_course(instructor, title="Next", term="", shift=timedelta()).course
    ids = [[pk] for pk in copy.quizzes.filter(curve="none").order_by("pk").values_list("pk", flat=True)]
    categories = [
        row._replace(quiz_ids=quiz_ids) for row, quiz_ids in zip(source.categories, ids, strict=True)
    ]
    assert load_grading_scheme(copy) == source._replace(
        categories=categories, extra_credit_quiz_ids=ids[0], send_zeros_to_lms=True
    )
    assert load_grading_scheme(instructor.course) == source


def test_new_homework_joins_category_and_new_exam_is_flagged(
    client_for, course, instructor, weighted_quizzes
):
    homework = Quiz.objects.get(title="Homework")
    assert (
        create_quiz(instructor, "Next", "homework").category
        == copy_quiz(instructor, homework).category
        == homework.category
    )
    Quiz.objects.filter(pk=create_quiz(instructor, "Resit", "exam").pk).update(published=True)
    assert "not counted: Resit." in client_for(instructor).get(reverse("gradebook", args=[course.pk])).text
