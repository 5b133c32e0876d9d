import pytest
from django.urls import reverse

from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.gradebook.services import overrides
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.models import AnswerRevision, Attempt, Section
from tests.browser.fixtures import find_accessibility_violations
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, make_quiz
from tests.quizzes.gradebook.support import (
    HALF,
    WITH_TEXT,
    WRITTEN,
    get_mark_url,
    get_status_and_points,
    override_mark,
)

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_marking_queue_reused_comment_fills_points_and_text(
    open_page, course, instructor, student, classmate
):
    quiz = make_quiz(instructor, [WITH_TEXT])
    for enrollment in (student, classmate):
        create_graded_attempt(quiz, enrollment, WRITTEN)
    page = open_page(instructor.user)
    page.goto(reverse("queue", args=[course.pk]))
    page.get_by_role("link", name="Mark 2 answers").click()
    page.get_by_label("Points, out of 1").fill("0.5")
    page.get_by_label("Comment for the student").fill('Say "per unit"')
    page.get_by_role("button", name="Save and go on").click()
    page.get_by_role("button", name='Say "per unit"').click()
    page.keyboard.press("Enter")
    page.get_by_text("Nothing is waiting").wait_for()
    assert (get_status_and_points(quiz, classmate)[1], classmate.overrides.get().comment) == (
        3.5,
        'Say "per unit"',
    )


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_gradebook_pages_with_overrides_are_accessible_and_responsive(
    open_page, course, instructor, student, classmate, scheme, width
):
    course.lms_columns = ["Homework 1: fitting a line (48213)"]
    course.save()
    first = make_quiz(instructor, [WITH_TEXT], title="Homework 1: fitting a line")
    second = make_quiz(instructor, title="Midterm exam")
    make_quiz(instructor, title="Warm-up", kind="practice")
    section = Section.objects.create(course=course, name="Tuesday")
    other = enroll_user(course, "maximiliana", family_name="Featherstonehaugh-Ng", section=section)
    other.username = ""
    other.save()
    override_mark(
        instructor, create_graded_attempt(first, other, WRITTEN), "why", "0.5", comment="Name the units."
    )
    create_graded_attempt(first, classmate, WRITTEN | {"sse": "2.4 or so?"})
    classmate.attempts.update(ending=Attempt.Ending.EXPIRY)
    create_graded_attempt(second, classmate, CORRECT_ANSWERS)
    attempt = create_graded_attempt(first, student, HALF)
    attempt.saves.create(revision=1, changes={"1.sse": "2.4"}, outcome=AnswerRevision.Outcome.LATE)
    override_mark(instructor, attempt, "sse", "0.5", reason="It was typed in time.", comment="Half marks.")
    create_review_request(attempt.items.get(), "sse", "My connection dropped just before the end.")
    overrides.excuse_student(instructor, second, student, "Doctor's note")
    submit_attempt(start_attempt(second, other), {})
    second.attempts.filter(enrollment=other).update(state=Attempt.State.FAULT)

    visits = [
        *(
            (instructor, reverse(name, args=[course.pk]))
            for name in ("gradebook", "queue", "activity", "export_grades")
        ),
        (instructor, reverse("export_to_lms", args=[course.pk], query={"format": "canvas"})),
        (instructor, reverse("student_record", args=[student.pk])),
        (instructor, reverse("student_score", args=[student.pk, second.pk])),
        *((instructor, reverse(name, args=[attempt.pk])) for name in ("inspect_attempt", "attempt_history")),
        (instructor, get_mark_url(classmate.attempts.get(quiz=first), "why")),
        (student, reverse("ask_second_look", args=[attempt.pk, 1, "why"])),
    ]
    viewport = {"width": width, "height": 800}
    pages = {
        enrollment: open_page(enrollment.user, color_scheme=scheme, viewport=viewport)
        for enrollment in (instructor, student)
    }
    for enrollment, url in visits:
        page = pages[enrollment]
        assert page.goto(url).ok, url
        assert find_accessibility_violations(page) == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url
