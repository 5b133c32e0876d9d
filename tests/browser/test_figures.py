"""Figures and point picking, authored in the editor and answered as a student."""

import io
import re

import numpy as np
import pytest
from django.urls import reverse
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from engine.catalog.builtin import load_builtin_specs
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.models import AttemptItem, Grade, Problem
from tests import factories
from tests.attempt_helpers import load_item_answers
from tests.browser.fixtures import find_accessibility_violations
from tests.browser.test_authoring import redraw_with_button, save_problem

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark", "has_touch": True}


def open_editor(open_page, instructor, family_label):
    page = open_page(instructor.user)
    page.goto(reverse("new_problem"))
    page.get_by_role("link", name=family_label).click()
    page.wait_for_url("**family=*")
    return page


def expand_section(page, label):
    page.locator("#settings details:not([open]) > summary:visible", has_text=label).first.click()


def start_saved_problem(open_page, instructor, student, **options):
    quiz = factories.make_quiz(instructor, [Problem.objects.get().latest.spec])
    page = open_page(student.user, **options)
    page.goto(start_attempt(quiz, student).get_absolute_url())
    return page


def submit_and_mark(page):
    page.get_by_role("button", name="Review and submit").click()
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.get_by_text("Your answers are in")).to_be_visible()
    factories.run_jobs()
    page.reload()
    return Grade.objects.get().points


def read_dot_centres(plot):
    """Return the pixel positions of the dots in `plot`, (points, 2), from left to right."""
    plot.scroll_into_view_if_needed()
    boxes = plot.locator(".plot-area circle").evaluate_all(
        "dots => dots.map(dot => dot.getBoundingClientRect())"
    )
    return np.array(sorted((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes))


def test_authored_correlation_match_is_answered_from_the_drawn_points(open_page, instructor, student):
    page = open_editor(open_page, instructor, "Correlation by eye")
    page.get_by_label("Title").fill("Match three plots")
    expand_section(page, "Ranges and other settings")
    page.get_by_label("Number of plots").fill("3")
    page.get_by_label("Value 7", exact=True).fill("0.85")
    expect(page.locator("#preview")).to_contain_text("0.8 and 0.85 look too alike")
    page.get_by_label("Value 7", exact=True).fill("0.95")
    expect(page.locator("#preview .plot")).to_have_count(3)
    save_problem(page)

    page = start_saved_problem(open_page, instructor, student, **PHONE)
    for plot in page.locator(".plot").all():
        left, top = read_dot_centres(plot).T
        menu = page.get_by_role("combobox", name=plot.locator("figcaption").inner_text())
        labels = menu.locator("option").all_inner_texts()[1:]
        values = np.array([float(label.removeprefix("r = ").replace("−", "-")) for label in labels])
        menu.select_option(label=labels[np.abs(values - np.corrcoef(left, -top)[0, 1]).argmin()])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert find_accessibility_violations(page) == []
    assert submit_and_mark(page) == 4


def test_authored_leverage_point_is_picked_by_touch(open_page, instructor, student):
    page = open_editor(open_page, instructor, "Simple regression")
    page.get_by_label("Title").fill("Find the leverage")
    for label in ["Slope", "Intercept", "SSE", "R²", "Adjusted R²"]:
        redraw_with_button(page, f"Remove: {label}")
    expand_section(page, "Add a part")
    redraw_with_button(page, "Point picked on a plot")
    page.get_by_label("Question").fill("Pick the point with the highest leverage.")
    expand_section(page, "Plots and images")
    page.get_by_label("Show only these figures").check()
    expect(page.locator("#preview .plot-target")).to_have_count(6)
    expect(page.locator("#preview .data-table")).to_have_count(0)
    save_problem(page)

    page = start_saved_problem(open_page, instructor, student, **PHONE)
    centres = read_dot_centres(page.locator(".plot"))
    left, top = centres[np.abs(centres[:, 0] - centres[:, 0].mean()).argmax()]
    page.touchscreen.tap(left + 3, top + 4)
    expect(page.locator("[data-picked]")).to_contain_text("Picked: the point at (")
    expect(page.locator("#save-state")).to_have_text("Saved")
    page.reload()
    expect(page.get_by_role("radio", checked=True)).to_have_count(1)
    assert find_accessibility_violations(page) == []
    assert submit_and_mark(page) == 4
    assert find_accessibility_violations(page) == []


@pytest.mark.parametrize("has_scripts", [True, False])
def test_point_is_picked_by_mouse_and_by_keyboard(open_page, instructor, student, has_scripts):
    quiz = factories.make_quiz(instructor, [load_builtin_specs()["pick-influential-point"]])
    attempt = start_attempt(quiz, student)
    page = open_page(student.user, java_script_enabled=has_scripts)
    page.goto(attempt.get_absolute_url())
    key = int(AttemptItem.objects.get().variant["key"]["most_influential"])
    radios = page.get_by_role("radio", name=re.compile(r"The point at \("))
    box = page.locator(".plot-area circle").nth(key - 1).bounding_box()

    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(radios.nth(key - 1)).to_be_checked()
    page.keyboard.press("ArrowRight")
    expect(radios.nth(key % radios.count())).to_be_checked()
    page.keyboard.press("ArrowLeft")
    if has_scripts:
        expect(page.locator("#save-state")).to_have_text("Saved")
    else:
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Saved at")).to_be_visible()
    assert load_item_answers(attempt, 1) == {"most_influential": str(key)}


def test_uploaded_image_and_plot_are_options_of_a_choice(open_page, instructor, student):
    sketch, content = Image.new("RGBA", (900, 500)), io.BytesIO()
    ImageDraw.Draw(sketch).arc((50, 50, 850, 850), 200, 340, "black", 6)
    sketch.save(content, "PNG")
    page = open_editor(open_page, instructor, "Simple regression")
    expand_section(page, "Plots and images")
    redraw_with_button(page, "Image")
    page.get_by_label("Image file").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": b"<html>"}
    )
    expect(page.locator("#settings")).to_contain_text("This is not a complete PNG")
    upload = {"name": "sketch.png", "mimeType": "image/png", "buffer": content.getvalue()}
    page.get_by_label("Image file").set_input_files(upload)
    expect(page.get_by_alt_text("The uploaded image")).to_be_visible()
    expect(page.locator("#preview")).to_contain_text("Text alternative: This is required")
    page.get_by_label("Text alternative").fill("A curve that rises and then falls.")
    redraw_with_button(page, "Scatter plot")
    page.get_by_label("Fit", exact=True).select_option("line")
    expect(page.locator("#preview .plot-set > figure")).to_have_count(2)
    expand_section(page, "Add a part")
    redraw_with_button(page, "Your own choice question")
    page.get_by_role("textbox", name="Question").fill("Which shows a curve?")
    for index, name in enumerate(["sketch", "data"]):
        page.locator("#id_figures summary", has_text="More").nth(index).click()
        page.get_by_label("Figure name").nth(index).fill(name)
        expand_section(page, "Feedback, a condition or a figure")
        page.get_by_label("Figure", exact=True).nth(index).fill(name)
    page.get_by_label("Correct", exact=True).first.check()
    expect(page.locator("#preview .part-figure")).to_have_count(2)
    assert find_accessibility_violations(page) == []
    save_problem(page)

    page = start_saved_problem(open_page, instructor, student, **PHONE)
    image = page.get_by_alt_text("A curve that rises and then falls.")
    assert image.evaluate("image => image.naturalWidth") == 900
    image.tap(force=True)  # the option's label covers it
    expect(page.locator(".part-figure:has(img) input")).to_be_checked()
    page.get_by_text("The plot as numbers").tap()
    expect(page.locator(".part-figure table").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert find_accessibility_violations(page) == []
    assert submit_and_mark(page) > 0
