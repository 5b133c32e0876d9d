"""Missing work counts as 0 once it has closed for the student."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.gradebook.queries.schemes import GradingScheme, WeightedCategory
from quizzes.gradebook.services import overrides
from quizzes.gradebook.services.schemes import save_grading_scheme
from quizzes.models import Attempt, Enrollment, Job, Quiz
from quizzes.paper_exams.services.papers import create_papers
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz, run_jobs
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.gradebook.support import HALF, download_sheet, get_status_and_points, parse_gradebook

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)


def close_quiz(quiz, ago=MINUTE, **fields):
    Quiz.objects.filter(pk=quiz.pk).update(closes_at=timezone.now() - ago, **fields)
    quiz.refresh_from_db()


def test_skipping_never_beats_trying_in_any_interface(
    client_for, course, instructor, student, classmate, quiz
):
    skipped = make_quiz(instructor, title="Quiz 2")
    for enrollment in (student, classmate):
        create_graded_attempt(quiz, enrollment, CORRECT_ANSWERS)
    create_graded_attempt(skipped, classmate, HALF)
    gradebook, api = reverse("gradebook", args=[course.pk]), TokenApiClient(instructor)
    page = client_for(instructor).get(gradebook)
    assert parse_gradebook(page)["Sam Tester"] == ["4", "4", "Not started"] and ">Missing<" not in page.text

    close_quiz(skipped)
    page = client_for(instructor).get(gradebook)
    assert "<small>of 8</small>" in page.text.partition("Sam Tester")[2] and page.text.count(">Missing<") == 1
    assert [float(cell) for cell in download_sheet(client_for(instructor), course)[2][6:]] == [0, 4, 4, 8]
    assert [row["percent"] for row in api.list_results(f"courses/{course.pk}/totals/")] == [50, 75]
    for client in (api, TokenApiClient(student)):
        [row] = client.list_results(f"courses/{course.pk}/grades/", username="sam", quiz_id=skipped.pk)
        assert (row["status"], row["points"]) == ("missing", 0)
    assert "50%" in client_for(student).get(reverse("own_grade", args=[course.pk])).text
    assert "closed with nothing handed in" in client_for(student).get(skipped.get_absolute_url()).text


@pytest.mark.parametrize(
    ("quiz_fields", "multiplier", "accommodation", "expected"),
    [
        ({}, 1, {}, 0),
        ({"kind": "practice"}, 1, {}, None),
        ({"published": False}, 1, {}, None),
        ({"time_limit": 60}, 1.5, {}, None),
        ({"time_limit": 1}, 1.5, {}, 0),
        ({}, 1, {"closes_at": DAY}, None),
        ({}, 1, {"due_at": DAY}, None),
        ({}, 1, {"closes_at": -DAY}, 0),
        ({}, 1, {"late_days": 1}, None),
    ],
)
def test_zero_waits_for_own_closing_time(student, quiz, quiz_fields, multiplier, accommodation, expected):
    close_quiz(quiz, **quiz_fields)
    Enrollment.objects.filter(pk=student.pk).update(time_multiplier=multiplier)
    fields = {
        name: timezone.now() + value if name.endswith("_at") else value
        for name, value in accommodation.items()
    }
    quiz.accommodations.create(enrollment=student, **fields)
    assert get_status_and_points(quiz, student) == ("missing", expected)


def test_excusal_replaces_zero(instructor, student, quiz):
    close_quiz(quiz)
    overrides.excuse_student(instructor, quiz, student, "ill")
    assert get_status_and_points(quiz, student) == ("excused", None)


@pytest.mark.parametrize("paper_only", [True, False])
def test_unentered_paper_counts_only_after_entry_has_ended(instructor, student, classmate, quiz, paper_only):
    attempt = create_graded_attempt(quiz, classmate, HALF)
    create_papers(instructor, quiz, Enrollment.objects.filter(pk=student.pk))
    run_jobs()
    close_quiz(quiz, 30 * DAY, paper_only=paper_only, marks_released=True)
    assert get_status_and_points(quiz, student) == ("missing", None)
    Attempt.objects.filter(pk=attempt.pk).update(ending="staff")
    assert get_status_and_points(quiz, student) == ("missing", 0)
    close_quiz(quiz, 30 * DAY, marks_released=False)
    assert get_status_and_points(quiz, student) == ("missing", None)
    Attempt.objects.filter(pk=attempt.pk).update(submitted_at=timezone.now() - 8 * DAY)
    assert get_status_and_points(quiz, student) == ("missing", 0)


@pytest.mark.parametrize(("sends_zeros", "expected"), [(True, 1), (False, 0)])
def test_lms_file_has_zeros_only_if_course_sends_them(
    client_for, course, instructor, student, quiz, sends_zeros, expected
):
    close_quiz(quiz)
    course.sends_missing_zeros = sends_zeros
    course.save()
    response = client_for(instructor).get(
        reverse("export_to_lms", args=[course.pk]), {"format": "blackboard"}
    )
    assert response.context["report"].included == expected


def test_changed_since_reports_zero_that_no_write_caused(course, instructor, student, quiz):
    Enrollment.objects.update(updated_at=timezone.now() - DAY)
    close_quiz(quiz, 10 * MINUTE, updated_at=timezone.now() - DAY)
    points = [
        [
            row["points"]
            for row in TokenApiClient(instructor).list_results(
                f"courses/{course.pk}/grades/", changed_since=since.isoformat()
            )
        ]
        for since in (timezone.now() - 20 * MINUTE, timezone.now() - 5 * MINUTE)
    ]
    assert points == [[0], []]


def test_gradebook_warns_of_overdue_quiz_that_never_closes(client_for, course, instructor, student):
    make_quiz(instructor, title="Week 1", due_at=timezone.now() - 5 * DAY)
    assert (
        "Past due with no closing time"
        in client_for(instructor).get(reverse("gradebook", args=[course.pk])).text
    )


def test_insight_totals_follow_closing_and_scheme(client_for, course, instructor, student, quiz):
    def get_mean_total():
        Job.objects.update(created_at=timezone.now() - DAY, finished_at=timezone.now() - DAY)
        client, url = client_for(instructor), reverse("course_insight", args=[course.pk])
        client.get(url)
        run_jobs()
        return client.get(url).context["spread"].mean

    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    skipped = make_quiz(instructor)
    assert get_mean_total() == 100
    close_quiz(skipped)
    assert get_mean_total() == 50
    save_grading_scheme(instructor, GradingScheme([WeightedCategory("All", 1, 1, [quiz.pk, skipped.pk])]))
    assert get_mean_total() == 100
