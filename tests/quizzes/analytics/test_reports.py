from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from engine.analytics.item_analysis import PartStatistics
from quizzes.analytics.services import analyses, mastery
from quizzes.analytics.views.plots import get_part_warning
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import Enrollment, Job, Mastery, Quiz, Resemblance, Role, Section
from tests import factories

INVERTED_SLOPE = factories.CORRECT_ANSWERS | {"slope": "1.67"}


@pytest.fixture(autouse=True)
def _disable_cooldown(monkeypatch):
    monkeypatch.setattr(analyses, "MAX_COOLDOWN", timedelta())


@pytest.fixture
def quiz(instructor, student, classmate):
    """A quiz in which Sam's first attempt has a wrong slope and Cleo's is correct."""
    quiz = factories.make_quiz(instructor, max_attempts=None, counted="first")
    for enrollment, answers in (
        (student, INVERTED_SLOPE),
        (student, factories.CORRECT_ANSWERS),
        (classmate, factories.CORRECT_ANSWERS),
    ):
        factories.create_graded_attempt(quiz, enrollment, answers)
    return quiz


def create_section_assistant(student):
    student.section = Section.objects.create(course=student.course, name=f"Lab {student.pk}")
    student.save()
    assistant = factories.enroll_user(student.course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(student.section)
    return assistant


def get_page_after_jobs(client, route, pk, **query):
    """Request the page, run its analysis job, and return the page again."""
    client.get(reverse(route, args=[pk]))
    factories.run_jobs()
    return client.get(reverse(route, args=[pk]), query)


def test_insight_pages_without_marks_show_empty_state(client_for, instructor):
    client, quiz = client_for(instructor), factories.make_quiz(instructor)
    assert "Nothing to show yet" in get_page_after_jobs(client, "course_insight", quiz.course_id).text
    assert "No marked attempts yet" in get_page_after_jobs(client, "quiz_insight", quiz.pk).text


def test_quiz_insight_uses_first_attempts_and_excludes_previews(client_for, instructor, student, quiz):
    factories.create_graded_attempt(quiz, instructor, INVERTED_SLOPE)
    Quiz.objects.update(marks_release="withheld")
    page = get_page_after_jobs(client_for(instructor), "quiz_insight", quiz.pk)
    insight = page.context["insight"]
    assert [(row.part.name, *row.statistics[:2]) for row in insight.parts][:2] == [
        ("slope", 2, 0.5),
        ("intercept", 2, 1),
    ]
    assert page.context["spread"] == (2, 87.5, 87.5) and "70 to 80: 1; 80 to 90: 0; 90 to 100: 1" in page.text
    [mistake] = insight.mistakes
    mistake_page = get_page_after_jobs(
        client_for(instructor), "quiz_insight", quiz.pk, skill="line", mistake=mistake.label
    ).text
    assert (
        reverse("inspect_attempt", args=[student.attempts.get(number=1).pk]) in mistake_page
        and "Cleo" not in mistake_page
    )


def test_course_insight_sorted_by_skill_lists_weakest_first(
    client_for, instructor, student, classmate, quiz, monkeypatch
):
    monkeypatch.setattr(mastery, "STUDENTS_PER_CHUNK", 1)
    page = get_page_after_jobs(client_for(instructor), "course_insight", quiz.course_id, skill="line")
    assert [(enrollment, levels[0].percent) for enrollment, levels in page.context["rows"]] == [
        (student, 79),
        (classmate, 100),
    ]
    assert page.context["spread"] == (2, 87.5, 87.5)
    assert [list(mistake.students) for mistake, _ in page.context["mistakes"]] == [[student.pk]]


def test_mastery_job_reruns_only_when_marks_change(client_for, instructor, student, quiz):
    client = client_for(instructor)
    assert "Working this out" in client.get(reverse("course_insight", args=[quiz.course_id])).text
    assert get_page_after_jobs(client, "course_insight", quiz.course_id).context["freshness"].is_current
    assert Job.objects.filter(kind="mastery").count() == 1
    override_part(instructor, student.attempts.get(number=1).items.get(), "slope", Decimal(1))
    assert get_page_after_jobs(client, "course_insight", quiz.course_id).context["spread"].mean == 100
    Quiz.objects.update(marks_release="withheld")
    assert "Nothing to show yet" in get_page_after_jobs(client, "course_insight", quiz.course_id).text


def test_analysis_in_cooldown_reports_stale_results(client_for, instructor, student, quiz, monkeypatch):
    client = client_for(instructor)
    get_page_after_jobs(client, "course_insight", quiz.course_id)
    monkeypatch.setattr(analyses, "MAX_COOLDOWN", timedelta(minutes=5))
    monkeypatch.setattr(analyses, "COOLDOWN_FACTOR", 10**6)
    factories.create_graded_attempt(quiz, student, INVERTED_SLOPE)
    assert "Marks have changed since" in get_page_after_jobs(client, "course_insight", quiz.course_id).text


@pytest.mark.parametrize("route", ["course_insight", "quiz_insight"])
def test_insight_for_assistant_shows_only_assigned_section(
    client_for, instructor, student, classmate, quiz, route
):
    pk = quiz.pk if route == "quiz_insight" else quiz.course_id
    [(mistake, _)] = get_page_after_jobs(client_for(instructor), route, pk).context["mistakes"]
    create_section_assistant(student)
    client = client_for(create_section_assistant(classmate))
    for query in ({}, {"section": student.section_id}, {"section": "x", "skill": "y", "page": "z"}):
        page = get_page_after_jobs(client, route, pk, **query)
        assert page.context["spread"] == (1, 100, 100) and mistake.label not in page.text
        assert "Sam" not in page.text
    assert "Sam" not in get_page_after_jobs(client, route, pk, skill="line", mistake=mistake.label).text
    assert (
        get_page_after_jobs(client_for(instructor), route, pk, section=student.section_id)
        .context["spread"]
        .mean
        == 75
    )


def test_similarity_match_is_visible_only_to_section_staff(client_for, instructor, student, classmate):
    exam = factories.make_quiz(instructor, [factories.RANDOM] * 3, kind="exam")
    source = factories.create_graded_attempt(exam, classmate)
    assert (
        "Nothing beyond chance" in get_page_after_jobs(client_for(instructor), "quiz_insight", exam.pk).text
    )
    copied = {
        build_field_name(item.position, part): text
        for item in source.items.all()
        for part, text in item.answers.items()
    }
    submit_attempt(start_attempt(exam, student), copied)
    factories.run_jobs()

    page = get_page_after_jobs(client_for(instructor), "quiz_insight", exam.pk).text
    assert Resemblance.objects.get().source == source and "Sam Tester" in page and "Cleo Tester" in page
    page = get_page_after_jobs(client_for(create_section_assistant(student)), "quiz_insight", exam.pk).text
    assert "Sam Tester" in page and "another section" in page and "Cleo" not in page
    assert (
        "Sam"
        not in get_page_after_jobs(
            client_for(create_section_assistant(classmate)), "quiz_insight", exam.pk
        ).text
    )


def test_enrollment_merge_with_stored_mastery_succeeds(client_for, instructor, student, quiz):
    listed = Enrollment.objects.create(course=quiz.course, given_name="Samuel")
    Enrollment.objects.filter(pk=student.pk).update(self_declared=True)
    get_page_after_jobs(client_for(instructor), "course_insight", quiz.course_id)
    assert Mastery.objects.count() == 3
    merge_enrollments(instructor, [(student, listed)])
    assert Mastery.objects.count() == 2


def test_part_warning_flags_key_only_for_significant_negative_discrimination():
    assert "check the key" in get_part_warning(PartStatistics(400, 0.5, -0.2))
    assert get_part_warning(PartStatistics(20, 0.5, -0.2)) == ""
    assert get_part_warning(PartStatistics(20, 0.1, None)) == "Few got it right"


@pytest.mark.parametrize(("route", "max_query_count"), [("course_insight", 20), ("quiz_insight", 20)])
def test_insight_query_count_is_independent_of_student_count(
    client_for, instructor, quiz, route, max_query_count
):
    client, counts = client_for(instructor), set()
    pk = quiz.pk if route == "quiz_insight" else quiz.course_id
    for _ in range(2):
        factories.create_graded_attempt(quiz, factories.enroll_user(quiz.course), INVERTED_SLOPE)
        get_page_after_jobs(client, route, pk)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse(route, args=[pk]))
        counts.add(len(queries))
    assert len(counts) == 1 and counts.pop() <= max_query_count
