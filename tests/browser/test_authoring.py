"""The editor, driven by the labels that an instructor reads."""

import re
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.banks.services import banks
from quizzes.models import AttemptItem, Grade, Problem
from tests import factories
from tests.browser.fixtures import find_accessibility_violations

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

GUIDE = (Path(__file__).parents[2] / "docs/authoring.md").read_text(encoding="utf-8")
EXAMPLES = {
    re.search("`(.+)`", rows)[1]: (kind, re.findall(r"\| (.+?) \| `?(.*?)`? ?\|\n", rows))
    for kind, rows in re.findall(r"Start from \*(.+)\*:\n\n.+\n.+\n((?:\|.+\n)+)", GUIDE)
}
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}


def redraw_with_button(page, name):
    """Click the button `name`, and wait until the settings form is re-rendered."""
    before = page.locator("#id_title").element_handle()
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_function("field => !field.isConnected", arg=before)


def run_guide_example(page, title):
    kind, steps = EXAMPLES[title]
    page.get_by_role("link", name=kind).click()
    page.wait_for_url("**family=*")
    settings = page.locator("#settings")
    for label, text in steps:
        name = label.strip("*")
        if text:
            fields = settings.get_by_role("textbox", name=name, exact=True)
            (fields if name == "Title" else find_first_empty(fields)).fill(text)
        elif settings.get_by_role("button", name=name, exact=True).count():
            redraw_with_button(page, name)
        else:
            settings.locator("details:not([open]) > summary:visible", has_text=name).first.click()


def find_first_empty(fields):
    return next(field for field in fields.all() if not field.input_value())


def save_problem(page):
    page.get_by_role("button", name="Check and save").click()
    expect(page.get_by_text("Checked and saved")).to_be_visible(timeout=30_000)


@pytest.mark.parametrize(
    ("title", "shown"),
    [("Sleep and reaction time", "A study timed 6 drivers"), ("Above or below the line", "Below the line")],
)
def test_authoring_guide_examples_pass_validation(open_page, instructor, title, shown):
    assert len(EXAMPLES) == 4  # the others have tests of their own
    page = open_page(instructor.user)
    page.goto(reverse("new_problem"))
    run_guide_example(page, title)
    expect(page.locator("#preview .problem")).to_contain_text(shown)
    save_problem(page)
    expect(page.get_by_text("Passed its check on 200 variants")).to_be_visible()


def test_custom_formula_from_editor_grades_student_answer(open_page, instructor, student):
    instructor_page = open_page(instructor.user)
    instructor_page.goto(reverse("new_problem"))
    run_guide_example(instructor_page, "The effect of a change")
    for removed_label in ["Adjusted R²", "R²", "SSE"]:
        redraw_with_button(instructor_page, f"Remove: {removed_label}")
    expect(instructor_page.locator("#preview .part:not(.part-step)")).to_have_count(3)
    instructor_page.locator('[name="1.part_6"]').fill("12345")
    instructor_page.get_by_role("button", name="Mark and show").click()
    expect(instructor_page.locator('[data-part="part_6"]')).to_contain_text("Incorrect")
    save_problem(instructor_page)
    instructor_page.get_by_text("Add to a quiz").click()
    instructor_page.get_by_role("link", name="A new quiz").click()
    instructor_page.get_by_label("Title").fill("Changes")
    instructor_page.get_by_role("button", name="Create the quiz").click()
    instructor_page.get_by_role("button", name="Publish").click()
    expect(instructor_page.get_by_text("Students can see it now")).to_be_visible()

    page = open_page(student.user)
    page.goto(student.course.quizzes.get().get_absolute_url())
    page.locator("main .btn-primary").click()
    expect(page.locator(".part:not(.part-step)")).to_have_count(3)
    key = AttemptItem.objects.get().variant["key"]
    answers = key | {"part_6": key["intercept"] + 4 * key["slope"]}
    for part, answer in answers.items():
        page.locator(f'[name="1.{part}"]').fill(f"{answer:.4f}")
    page.locator(".btn-primary[name=confirm]").click()
    page.locator("[name=hand_in]").click()
    expect(page.get_by_text("Your answers are in")).to_be_visible()
    factories.run_jobs()
    page.reload()
    expect(page.locator('[data-part="part_6"]')).to_contain_text("the intercept cancels")
    assert Grade.objects.get().points == 2


def test_editor_keeps_input_after_validation_network_and_session_errors(open_page, instructor):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem", query={"family": "custom"}))
    page.get_by_label("Title").fill("Kept")
    page.get_by_label("Formula", exact=True).fill("a + oops")
    redraw_with_button(page, "Check and save")
    expect(page.locator("#refusal")).to_be_focused()
    expect(page.get_by_label("Formula", exact=True)).to_have_attribute("aria-invalid", "true")
    assert find_accessibility_violations(page) == []

    page.get_by_label("Formula", exact=True).fill("a + ")
    page.get_by_text("Names for your wording").click()
    page.get_by_role("button", name="x0", exact=True).click()
    expect(page.locator("#refusal")).to_have_count(0)

    session = page.context.cookies()
    for inject_failure in [
        lambda: page.context.set_offline(True),
        lambda: page.context.clear_cookies(name="sessionid"),
    ]:
        inject_failure()
        page.get_by_role("button", name="Check and save").click()
        expect(page.get_by_text("your typing is still here")).to_be_visible()
        page.context.set_offline(False)
        page.context.add_cookies(session)
        redraw_with_button(page, "Add step")
        expect(page.get_by_text("your typing is still here")).to_be_hidden()
    save_problem(page)
    spec = Problem.objects.get().latest.spec
    assert (spec["title"], spec["parts"][0]["formula"]) == ("Kept", "a + x0")


def test_expanded_authoring_pages_are_accessible_and_escaped(open_page, instructor):
    bank = banks.ensure_personal_bank(instructor.user)
    bank.title = MARKUP
    bank.save()
    choice = {
        "name": "c",
        "prompt": MARKUP,
        "label": MARKUP,
        "options": [{"text": MARKUP, "correct": True}, "no"],
    }
    spec = {
        "title": MARKUP,
        "family": "simple-regression",
        "text": f"{MARKUP} ![a](/a.png) [b](javascript:alert(1)) $\\text{{{MARKUP}}}$",
        "tags": [MARKUP],
        "data": {MARKUP: [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]},
        "parts": [{"name": "slope", "hints": [MARKUP]}, choice],
    }
    problem = banks.create_problem(bank, spec | {"text": ""}, instructor.user)
    banks.save_problem_version(problem, spec, instructor.user, base_version_number=1)
    page = open_page(instructor.user, **PHONE)
    for path in [
        bank.get_absolute_url(),
        *(reverse(name, args=[problem.pk]) for name in ["problem", "problem_history", "edit_problem"]),
    ]:
        page.goto(path)
        page.evaluate("document.querySelectorAll('main details:not(.menu)').forEach(it => it.open = true)")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, [href^=javascript]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        assert find_accessibility_violations(page) == [], path
