"""Expression and word parts, from the editor to a student's marks."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from quizzes.models import AttemptItem, Grade
from tests import factories
from tests.browser.fixtures import find_accessibility_violations
from tests.browser.test_authoring import PHONE, redraw_with_button, run_guide_example, save_problem

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_expression_and_word_from_editor_are_typeset_and_marked(open_page, instructor, student):
    editor = open_page(instructor.user)
    editor.goto(reverse("new_problem"))
    run_guide_example(editor, "An equation and a word")
    for removed_label in ["Adjusted R²", "R²", "SSE", "Intercept", "Slope"]:
        redraw_with_button(editor, f"Remove: {removed_label}")
    expect(editor.locator("#preview .part:not(.part-step)")).to_have_count(2)
    editor.get_by_role("textbox", name="Write the fitted line").fill("1/(2+x)")
    editor.get_by_role("button", name="Mark and show").click()
    expect(editor.locator("#preview .part-note mfrac")).to_be_visible()
    save_problem(editor)
    editor.get_by_text("Add to a quiz").click()
    editor.get_by_role("link", name="A new quiz").click()
    editor.get_by_label("Title").fill("Equations")
    editor.get_by_role("button", name="Create the quiz").click()
    editor.get_by_role("button", name="Publish").click()
    expect(editor.get_by_text("Students can see it now")).to_be_visible()

    page = open_page(student.user, **PHONE)
    page.goto(student.course.quizzes.get().get_absolute_url())
    page.locator("main .btn-primary").click()
    line, note = (
        page.get_by_role("textbox", name="Write the fitted line"),
        page.locator(".part-line-wide .part-note"),
    )
    line.fill("1/2x")
    expect(note).to_contain_text("can be read two ways")
    expect(line).to_have_attribute("aria-invalid", "true")
    line.fill("(" + "+".join(["x^2"] * 30) + ")/3")
    expect(note.locator("mfrac msup")).to_have_count(30)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    key, _ = AttemptItem.objects.get().variant["key"].values()
    line.fill(f"ŷ = {key}")
    page.get_by_role("textbox", name="called?").fill("The Residual.")
    expect(page.locator("#save-state")).to_have_text("Saved")
    page.reload()
    expect(note.locator("math")).to_be_visible()
    assert find_accessibility_violations(page) == []
    page.locator(".btn-primary[name=confirm]").click()
    page.locator("[name=hand_in]").click()
    expect(page.get_by_text("Your answers are in")).to_be_visible()
    factories.run_jobs()
    page.reload()
    expect(page.locator(".verdict")).to_have_text(["Correct", "Correct"])
    assert Grade.objects.get().points == 2
