"""A whole quiz, by keyboard, on a phone and without scripts."""

import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.attempts.queries.answers import build_field_name, to_answer_list
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.models import Grade, Quiz
from tests.attempt_helpers import ALL_PART_KIND_SPECS, load_item_answers
from tests.browser.fixtures import find_accessibility_violations
from tests.factories import CORRECT_ANSWERS, RANDOM, create_graded_attempt, make_quiz, run_jobs

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

PHONE = {"viewport": {"width": 360, "height": 640}, "color_scheme": "dark"}


def move_focus_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


def is_focus_visible(page):
    return page.evaluate(
        """() => {
            const box = document.activeElement.getBoundingClientRect();
            return document.elementFromPoint(box.x + 10, box.y + box.height / 2) === document.activeElement;
        }"""
    )


def fill_answer(page, field, answer):
    controls = page.locator(f'[name="{field}"]')
    for index, text in enumerate(to_answer_list(answer)):
        if controls.first.get_attribute("type") in {"radio", "checkbox"}:
            page.locator(f'[name="{field}"][value="{text}"]').check()
        elif controls.first.evaluate("control => control.matches('select')"):
            controls.nth(index).select_option(text)
        else:
            controls.nth(index).fill(text)


def test_attempt_by_keyboard_on_phone_gets_full_marks(open_page, student, quiz):
    page = open_page(student.user, **PHONE)
    page.goto(quiz.get_absolute_url())
    move_focus_to(page, "main .btn-primary")
    page.keyboard.press("Enter")
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert page.locator("[data-number]:is([inputmode], [type=number])").count() == 0  # no minus key on those

    for part, text in (CORRECT_ANSWERS | {"sse": "2..4"}).items():
        move_focus_to(page, f'[name="1.{part}"]')
        assert is_focus_visible(page)
        expect(page.locator(".data-table")).to_be_in_viewport()
        page.keyboard.type(text)
    expect(page.locator('[name="1.sse"]')).to_have_attribute("aria-invalid", "true")
    move_focus_to(page, ".btn-primary[name=confirm]")
    page.keyboard.press("Enter")
    expect(page.locator("#outstanding")).to_have_text("Problem 1 (c) unreadable")
    page.get_by_role("link", name="Problem 1 (c)").press("Enter")
    assert is_focus_visible(page)
    page.keyboard.press("Control+a")
    page.keyboard.type("2.4")
    move_focus_to(page, ".btn-primary[name=confirm]")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Every part has an answer")).to_be_visible()
    move_focus_to(page, "[name=hand_in]")
    page.keyboard.press("Enter")

    expect(page.get_by_text("Your answers are in")).to_be_visible()
    run_jobs()
    assert Grade.objects.get().points == 4


@pytest.mark.parametrize("has_scripts", [True, False])
def test_every_part_kind_is_saved_restored_and_submitted(open_page, instructor, student, has_scripts):
    attempt = start_attempt(make_quiz(instructor, ALL_PART_KIND_SPECS), student)
    page = open_page(student.user, java_script_enabled=has_scripts)
    page.goto(attempt.get_absolute_url())
    answers_by_position = {}
    for item in attempt.items.all():
        [answers_by_position[item.position]] = get_displayed_problem(item.entry).simulate_answers(
            [item.variant], np.random.default_rng(1)
        )
        for part, answer in answers_by_position[item.position].items():
            fill_answer(page, build_field_name(item.position, part), answer)

    if has_scripts:
        expect(page.locator("#save-state")).to_have_text("Saved")
        page.reload()
    else:
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Saved at")).to_be_visible()
    saved = {position: load_item_answers(attempt, position) for position in answers_by_position}
    page.get_by_role("button", name="Review and submit").click()
    expect(page.get_by_text("Every part has an answer")).to_be_visible()
    page.get_by_role("button", name="Submit", exact=True).click()

    expect(page.get_by_text("Your answers are in")).to_be_visible()
    assert dict(attempt.items.values_list("position", "answers")) == saved
    for position, answers in answers_by_position.items():
        for part, answer in answers.items():
            assert sorted(to_answer_list(saved[position][part])) == sorted(to_answer_list(answer))


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["wide and light", "phone and dark"])
def test_attempt_pages_are_accessible(open_page, instructor, student, screen):
    quiz = make_quiz(instructor, ALL_PART_KIND_SPECS, time_limit=4, checks=2, max_attempts=3)
    marked, running = create_graded_attempt(quiz, student, slip_rate=0.5), start_attempt(quiz, student)
    student_page, staff_page = open_page(student.user, **screen), open_page(instructor.user, **screen)

    def assert_accessible(page, url=None):
        if url:
            page.goto(url)
        assert find_accessibility_violations(page) == [], url
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), url

    for shown in (quiz, marked, running):
        assert_accessible(student_page, shown.get_absolute_url())
    student_page.get_by_role("button", name="Finish").click()
    assert_accessible(student_page)
    assert_accessible(staff_page, reverse("quiz_attempts", args=[quiz.pk]))
    assert_accessible(staff_page, reverse("manage_attempt", args=[running.pk]))
    Quiz.objects.update(marks_release="withheld")
    assert_accessible(student_page, marked.get_absolute_url())


def test_scatter_plot_shows_fitted_line_only_after_grading(open_page, instructor, student):
    quiz = make_quiz(instructor, [RANDOM | {"plot": True}])
    page = open_page(student.user)
    page.goto(start_attempt(quiz, student).get_absolute_url())
    expect(page.locator(".plot:visible")).not_to_contain_text("Least-squares line")

    page.goto(create_graded_attempt(quiz, student).get_absolute_url())

    expect(page.locator(".plot:visible")).to_contain_text("Least-squares line")


@pytest.mark.parametrize("failure_mode", [None, "no scripts", "unreachable"])
def test_worked_solution_of_correct_answer_loads_on_demand(open_page, quiz, student, failure_mode):
    attempt = create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    page = open_page(student.user, java_script_enabled=failure_mode != "no scripts")
    page.goto(attempt.get_absolute_url())
    if failure_mode == "unreachable":
        page.route("**/working/**", lambda route: route.fulfill(status=504))
    sse = page.locator('[data-part="sse"] details')
    expect(sse.locator("math")).to_have_count(0)

    sse.get_by_text("Worked solution", exact=True).click()
    if failure_mode:
        sse.get_by_role("link", name="Load the worked solutions").click()
        page.wait_for_url("**/?worked#*")
        sse.get_by_text("Worked solution", exact=True).click()

    expect(sse.locator("math").last).to_contain_text("2.4")
    expect(sse.locator("math").last).to_be_visible()
    expect(sse.get_by_role("link")).to_have_count(0)
