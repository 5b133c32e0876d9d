import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from django.urls import reverse

from quizzes.attempts.services.lifecycle import submit_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.courses.services import copy_course
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.models import Override, Quiz, Role, Rubric, Section, SlotProblem
from quizzes.rubrics.queries.markers import get_assigned_marker_ids
from quizzes.rubrics.queries.rubrics import get_rubric
from quizzes.rubrics.services.markers import divide_answers, set_anonymity
from quizzes.rubrics.services.rubrics import save_rubric
from tests import factories
from tests.quizzes.gradebook.support import get_current_marks, get_mark_url, override_mark, run_regrade
from tests.quizzes.uploads.support import make_project, submit_project

ITEMS = [
    {"id": "units", "description": "Leaves out the units", "hundredths": 100},
    {"id": "cause", "description": "Claims a cause", "hundredths": 250},
]
FORM = {
    "scoring": "deduct",
    "out_of": "4",
    "description_units": "Leaves out the units",
    "points_units": "1",
    "description_cause": "Claims a cause",
    "points_cause": "2.5",
}


@pytest.fixture
def quiz(instructor):
    return make_project(instructor)


@pytest.fixture
def entry(quiz, instructor):
    entry = SlotProblem.objects.get(slot__quiz=quiz)
    rubric = get_rubric(entry, "why")
    rubric.items, rubric.is_deductive = ITEMS, True
    save_rubric(instructor, rubric, "Why")
    return entry


@pytest.fixture
def assistant(course):
    return factories.enroll_user(course, "tom", Role.ASSISTANT)


def sign_in(enrollment):
    client = Client()
    client.force_login(enrollment.user)
    return client


def post_mark(marker, attempt, items, **fields):
    version = Rubric.objects.get(part="why", slot__quiz=attempt.quiz).version
    data = {"items": items, "rubric_version": version} | fields
    return sign_in(marker).post(get_mark_url(attempt, "why"), data)


def apply_edit(instructor, entry, **changes):
    client, url = sign_in(instructor), reverse("edit_rubric", args=[entry.pk, "why"])
    digest = client.post(url, FORM | changes).context["form"].digest
    assert client.post(url, FORM | changes | {"confirmed": digest}).status_code == 302


def get_points(attempt):
    points = get_current_marks(attempt)[1]["why"].points
    return None if points is None else float(points)


@pytest.mark.parametrize(
    ("items", "adjustment", "expected"),
    [
        (["units"], "", 3),
        (["units", "cause"], "0,25", 0.75),
        (["units", "cause"], "−2", 0),
        (["none"], "", 4),
        ([], "1", 4),
        ([], "", None),
        (["units"], "one", None),
    ],
)
def test_items_and_adjustment_give_points_within_range(
    entry, quiz, student, assistant, items, adjustment, expected
):
    attempt = submit_project(quiz, student)
    post_mark(assistant, attempt, items, adjustment=adjustment)
    assert get_points(attempt) == expected


def test_edit_is_previewed_then_applied_to_everyone(entry, quiz, course, instructor, assistant):
    attempts = [submit_project(quiz, factories.enroll_user(course)) for _ in range(4)]
    post_mark(assistant, attempts[0], ["units"], comment="Per what?", adjustment="0.5")
    post_mark(assistant, attempts[1], ["cause"])
    post_mark(assistant, attempts[2], ["none"])
    override_mark(assistant, attempts[3], "why", 3)
    changes = {"points_units": "-2", "remove_cause": "on"}
    url = reverse("edit_rubric", args=[entry.pk, "why"])

    preview = (
        sign_in(instructor).post(url, FORM | changes | {"confirmed": "another preview"}).context["preview"]
    )
    assert preview == ([(1.5, 4, 1), (3.5, 2.5, 1)], 0, 1, 1)
    assert list(map(get_points, attempts)) == [3.5, 1.5, 4, 3]

    apply_edit(instructor, entry, **changes)
    assert list(map(get_points, attempts)) == [2.5, 4, 4, 3]
    override = get_current_marks(attempts[0])[1]["why"].override
    assert (override.comment, override.author) == ("Per what?", assistant.user)
    assert Override.objects.exclude(ended_at=None).count() == 2


def test_stale_rubric_and_second_marker_overwrite_nothing(entry, quiz, student, instructor, assistant):
    attempt = submit_project(quiz, student)
    post_mark(instructor, attempt, ["cause"])
    apply_edit(instructor, entry, points_cause="3")
    client, data = sign_in(assistant), {"items": ["units"], "rubric_version": 1, "comment": "My typing"}
    for cause in ("the rubric has just been changed", "has just given this part 1.00 points"):
        page = client.post(get_mark_url(attempt, "why"), data)
        assert cause in page.text and "My typing" in page.text and get_points(attempt) == 1
        data = page.context["form"].data
    client.post(get_mark_url(attempt, "why"), data)
    assert get_points(attempt) == 3


@pytest.mark.postgres
def test_concurrent_marking_and_editing_leave_marks_on_current_rubric(
    transactional_db, entry, quiz, course, instructor, assistant
):
    attempts = [submit_project(quiz, factories.enroll_user(course)) for _ in range(8)]

    def mark_all():
        for attempt in attempts:
            while post_mark(assistant, attempt, ["units"]).status_code != 302:
                pass
        connection.close()

    def edit_repeatedly():
        for hundredths in range(10, 210, 10):
            rubric = get_rubric(entry, "why")
            rubric.items[0]["hundredths"] = hundredths
            save_rubric(instructor, rubric, "Why")
        connection.close()

    with ThreadPoolExecutor() as executor:
        for future in [executor.submit(mark_all), executor.submit(edit_repeatedly)]:
            future.result()
    assert set(map(get_points, attempts)) == {2}


def test_student_sees_applied_items_only_after_release(entry, quiz, student, assistant):
    Quiz.objects.update(marks_release=Quiz.Release.WITHHELD, solutions_release=Quiz.Release.WITHHELD)
    attempt = submit_project(quiz, student)
    post_mark(assistant, attempt, ["units"])
    assert "Leaves out the units" not in sign_in(student).get(attempt.get_absolute_url()).text
    Quiz.objects.update(marks_released=True)
    page = sign_in(student).get(attempt.get_absolute_url()).text
    assert "<b>−1</b> <span>Leaves out the units" in page and "Claims a cause" not in page


def test_marks_before_and_after_regrade_are_scaled_alike(entry, quiz, student, classmate, instructor):
    before, after = submit_project(quiz, student), submit_project(quiz, classmate)
    post_mark(instructor, before, ["units"])
    run_regrade(instructor, quiz, points=18)
    post_mark(instructor, after, ["units"])
    assert get_points(before) == get_points(after) == 4.5
    apply_edit(instructor, entry, out_of="20", points_units="2")
    assert get_points(before) == get_points(after) == 5.4


def test_changed_answer_is_marked_again_after_rubric_edit(entry, quiz, student, instructor):
    attempt = submit_project(quiz, student)
    post_mark(instructor, attempt, ["units"])
    reopen_attempt(instructor, attempt, 10)
    attempt.refresh_from_db()
    submit_attempt(attempt, {"1.why": "a better answer"})
    factories.run_jobs()
    apply_edit(instructor, entry, points_units="2")
    assert get_points(attempt) is None


def test_reply_to_second_look_keeps_typed_points(entry, quiz, student, instructor):
    attempt = submit_project(quiz, student)
    override = override_mark(instructor, attempt, "why", "2.5")
    create_review_request(attempt.items.get(), "why", "Please")
    initial = sign_in(instructor).get(get_mark_url(attempt, "why")).context["form"].initial
    post_mark(
        instructor,
        attempt,
        initial["items"],
        adjustment=initial["adjustment"],
        reply="It stands.",
        replaces=override.pk,
    )
    assert get_current_marks(attempt)[1]["why"].override == override
    assert attempt.items.get().second_looks.get().reply == "It stands."


def test_hidden_names_appear_on_no_marking_page_or_download(entry, quiz, course, instructor, assistant):
    student = factories.enroll_user(course, "zelda", family_name="Quibble")
    attempt, client = submit_project(quiz, student, "Quibble-fit.R"), sign_in(assistant)
    urls = [get_mark_url(attempt, part) for part in ("code", "why")]
    urls += [reverse("marking_part", args=[entry.pk, part]) for part in ("code", "why")]
    assert all("Quibble" in client.get(url).text for url in urls)
    for part in ("code", "why"):
        set_anonymity(instructor, get_rubric(entry, part), part, is_anonymous=True)
    pages = [client.get(url).text for url in urls]
    pages.append(client.post(urls[0], {"points": "1"}, follow=True).text)
    download = client.get(re.search(r'href="(/uploads/[^"]+)"', pages[0])[1])
    assert not re.search("(?i)quibble|zelda", "".join(pages) + download["Content-Disposition"])
    assert "lm(y ~ x)" in pages[0] and download.getvalue() == b"lm(y ~ x)"


def test_division_is_even_and_respects_sections(entry, quiz, course, instructor, assistant):
    first, second = (Section.objects.create(course=course, name=name) for name in "AB")
    other = factories.enroll_user(course, role=Role.ASSISTANT)
    assistant.assisted_sections.add(first)
    other.assisted_sections.add(second)
    students = [factories.enroll_user(course, section=section) for section in [first] * 3 + [second] * 3]
    for student in students:
        submit_project(quiz, student)
    divide_answers(instructor, get_rubric(entry, "why"), "Why", [instructor.pk, assistant.pk, other.pk])
    marker_ids = get_assigned_marker_ids(get_rubric(entry, "why"), course.pk)
    assert Counter(marker_ids.values()) == {instructor.pk: 2, assistant.pk: 2, other.pk: 2}

    client = sign_in(assistant)
    queue_url = reverse("queue", args=[course.pk])
    url = re.search(r'href="([^"]+)">Mark your 2 answers', client.get(queue_url).text)[1]
    while url != queue_url:
        url = client.post(url, {"items": "none", "rubric_version": 1}).url
    marked_ids = set(Override.objects.values_list("enrollment", flat=True))
    assert marked_ids == {pk for pk, marker_id in marker_ids.items() if marker_id == assistant.pk}
    assert marked_ids < {student.pk for student in students[:3]}
    assert client.get(reverse("marking_part", args=[entry.pk, "why"])).context["page"].paginator.count == 3

    other.assisted_sections.set([first])
    assert "Mark 4 answers" in sign_in(instructor).get(queue_url).text


def test_course_copy_has_own_rubric_without_markers(entry, instructor, student):
    divide_answers(instructor, get_rubric(entry, "why"), "Why", [instructor.pk])
    copy = copy_course(instructor, title="Next", term="", shift=timedelta(days=365)).course
    apply_url = reverse("edit_rubric", args=[entry.pk, "why"])
    assert sign_in(instructor).post(apply_url, FORM | {"remove_units": "on"}).status_code == 302
    rubric = get_rubric(SlotProblem.objects.get(slot__quiz__course=copy), "why")
    assert (rubric.items, rubric.is_deductive, rubric.out_of) == (ITEMS, True, Decimal(4))
    assert not rubric.assignments.exists()
