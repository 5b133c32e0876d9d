from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.attempts.services.saving import SaveOrigin, save_answers
from quizzes.gradebook.services import overrides
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.models import AnswerRevision, Enrollment, Role, Section
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    get_status_and_points,
    override_mark,
    parse_gradebook,
    run_regrade,
)


@pytest.fixture
def class_list(course, instructor, quiz):
    evening = Section.objects.create(course=course, name="Evening")
    ana = enroll_user(course, "ana", family_name="Álvarez", section=evening)
    create_graded_attempt(quiz, ana, HALF)
    create_graded_attempt(quiz, enroll_user(course, "bo", family_name="de Wit"), CORRECT_ANSWERS)
    create_graded_attempt(quiz, enroll_user(course, "cy", family_name="Young"), {})
    enroll_user(course, "di", family_name="Zhou")
    create_graded_attempt(quiz, enroll_user(course, "ed", family_name="Left"), CORRECT_ANSWERS)
    Enrollment.objects.filter(username="ed").update(dropped=True)
    create_graded_attempt(quiz, instructor, CORRECT_ANSWERS)
    return ana


def test_gradebook_sorts_searches_and_filters(client_for, course, instructor, quiz, class_list):
    client = client_for(instructor)

    def list_names(**query):
        return [
            name.split()[0]
            for name in parse_gradebook(client.get(reverse("gradebook", args=[course.pk]), query))
        ]

    assert list_names() == ["Ana", "Bo", "Cy", "Di"]
    assert list_names(sort="-name") == ["Di", "Cy", "Bo", "Ana"]
    assert list_names(sort="total") == list_names(sort=quiz.pk) == ["Di", "Cy", "Ana", "Bo"]
    assert list_names(sort=f"-{quiz.pk}") == ["Bo", "Ana", "Cy", "Di"]
    assert list_names(sort="nonsense", page="x") == list_names()
    assert list_names(q="ALVAREZ") == list_names(section=class_list.section_id) == ["Ana"]
    assert list_names(q="left") == []
    assert list_names(q="left", dropped="on") == ["Ed"]


def test_gradebook_for_assistant_shows_only_assigned_sections(
    client_for, course, instructor, quiz, class_list
):
    assistant = enroll_user(course, "tia", Role.ASSISTANT)
    assistant.assisted_sections.add(class_list.section)
    overrides.excuse_student(instructor, quiz, Enrollment.objects.get(username="di"), "ill")
    overrides.override_total(instructor, quiz, class_list, Decimal(3), "oral")
    client = client_for(assistant)
    assert parse_gradebook(client.get(reverse("gradebook", args=[course.pk]))) == {"Ana Álvarez": ["3", "3"]}
    activity = client.get(reverse("activity", args=[course.pk])).text
    assert "Set the score to 3.00" in activity
    assert "Excused" not in activity and "Zhou" not in activity


def test_activity_is_filtered_by_student_and_quiz(client_for, course, instructor, student, classmate, quiz):
    other = make_quiz(instructor, title="Other")
    overrides.excuse_student(instructor, quiz, student, "ill")
    overrides.override_total(instructor, other, classmate, Decimal(3), "oral")
    client, url = client_for(instructor), reverse("activity", args=[course.pk])
    for query in ({"q": "sam"}, {"quiz": quiz.pk}):
        assert [entry.summary for entry in client.get(url, query).context["page"]] == ["Excused the student"]


@pytest.mark.parametrize(
    ("form_data", "error_message"),
    [
        ({"points": "40"}, "Give from 0 to 4.00 points."),
        ({"points": "-1"}, "Give from 0 to 4.00 points."),
        ({"points": ""}, "Enter the score."),
        ({"points": "NaN"}, "Enter a number."),
    ],
)
def test_score_override_with_invalid_points_is_rejected_and_keeps_reason(
    client_for, instructor, student, quiz, form_data, error_message
):
    url = reverse("student_score", args=[student.pk, quiz.pk])
    page = client_for(instructor).post(url, {"decision": "total", "reason": "Oral exam"} | form_data).text
    assert error_message in page and "Oral exam" in page
    assert get_status_and_points(quiz, student) == ("missing", None)
    assert not student.audit_entries.exists()


def test_score_override_withdrawal_restores_missing_status(client_for, instructor, student, quiz):
    client, url = client_for(instructor), reverse("student_score", args=[student.pk, quiz.pk])
    client.post(url, {"decision": "total", "points": "2,5", "reason": "<b>Oral</b> exam"})
    assert get_status_and_points(quiz, student) == ("graded", 2.5)
    page = client.post(reverse("withdraw_override", args=[student.overrides.get().pk]), follow=True).text
    assert get_status_and_points(quiz, student) == ("missing", None)
    assert "&lt;b&gt;Oral&lt;/b&gt; exam" in page and "Withdrawn or replaced" in page
    assert student.audit_entries.count() == 2


def test_attempt_history_lists_saves_applied_grades_and_overrides(client_for, instructor, student, quiz):
    attempt = create_graded_attempt(quiz, student, HALF)
    attempt.saves.create(revision=1, changes={"1.sse": "2.444"}, outcome=AnswerRevision.Outcome.LATE)
    override_mark(instructor, attempt, "sse", "1", reason="Typed in time")
    run_regrade(instructor, quiz, points=8)
    run_regrade(instructor, quiz, points=400, apply=False)
    client = client_for(instructor)
    assert "1 save came too late" in client.get(reverse("inspect_attempt", args=[attempt.pk])).text
    events = client.get(reverse("attempt_history", args=[attempt.pk])).context["page"]
    assert [(event.summary, event.warning) for event in events] == [
        ("Regraded automatically: 4.00 points", ""),
        ("ines gave 1.00 of 1.00 for SSE in problem 1", ""),
        ("Kept, but not counted", "Arrived after the end"),
        ("Marked automatically: 2.00 points", "No longer counts"),
        ("Submitted by the student", ""),
        ("Saved", ""),
        ("Started", ""),
    ]
    assert events[2].details == [("SSE in problem 1", "2.444")]


def test_open_attempt_is_viewable_but_not_markable(client_for, instructor, student, quiz):
    attempt = start_attempt(quiz, student)
    save_answers(student.user, attempt.pk, {"1.slope": "0.6123"}, SaveOrigin(0))
    page = client_for(instructor).get(reverse("inspect_attempt", args=[attempt.pk])).text
    assert "0.6123" in page and "Change the mark" not in page


LIST_ROUTES = [
    "gradebook",
    "queue",
    "activity",
    "export_grades",
    "export_to_lms",
    "student_record",
    "student_score",
    "inspect_attempt",
    "attempt_history",
]


def test_list_pages_have_constant_query_count(client_for, course, instructor, student):
    def add_work(size):
        quiz = make_quiz(instructor, [WITH_TEXT] * size, max_attempts=None)
        for enrollment in [*(enroll_user(course) for _ in range(size)), *[student] * size]:
            attempt = create_graded_attempt(quiz, enrollment, WRITTEN)
            override_mark(instructor, attempt, "slope", "0.5", position=size)
            create_review_request(attempt.items.get(position=size), "sse", "Please")
            overrides.excuse_student(instructor, quiz, enrollment, "ill")
        return {"student_record": [student.pk], "student_score": [student.pk, quiz.pk]} | dict.fromkeys(
            ["inspect_attempt", "attempt_history"], (attempt.pk,)
        )

    def count_queries(route, ids):
        url = reverse(route, args=ids.get(route, [course.pk]))
        for _ in range(2):  # the first request also compiles the problems
            with CaptureQueriesContext(connection) as queries:
                response = client.get(url, {"format": "canvas" if route == "export_to_lms" else "csv"})
                assert response.status_code == 200 and response.getvalue()
        return len(queries)

    client = client_for(instructor)
    small_counts, large_counts = (
        {route: count_queries(route, ids) for route in LIST_ROUTES} for ids in map(add_work, (1, 3))
    )
    assert small_counts == large_counts
