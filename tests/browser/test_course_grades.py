from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from quizzes.models import Quiz
from tests.browser.fixtures import find_accessibility_violations
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, make_quiz
from tests.quizzes.gradebook.support import HALF

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def test_scheme_is_previewed_saved_and_shown_to_student(open_page, course, instructor, student):
    homework, missed, exam = (make_quiz(instructor, title=title) for title in ("Week 1", "Week 2", "Midterm"))
    create_graded_attempt(homework, student, CORRECT_ANSWERS)
    create_graded_attempt(exam, student, HALF)
    Quiz.objects.filter(pk=exam.pk).update(kind="exam")
    Quiz.objects.filter(pk=missed.pk).update(closes_at=timezone.now() - timedelta(days=1))
    page = open_page(instructor.user, viewport={"width": 360, "height": 800})
    page.goto(reverse("grading_scheme", args=[course.pk]))
    page.get_by_role("button", name="Add a category").click()
    for number, (name, weight) in enumerate([("Homework", "60"), ("Midterm", "20"), ("Final", "20")], 1):
        page.get_by_label(f"Name of category {number}", exact=True).fill(name)
        page.get_by_label(f"Weight of category {number}", exact=True).fill(weight)
    page.get_by_label("Scores dropped in category 1", exact=True).fill("1")
    page.get_by_label("Put all homework in").select_option(label="Homework")
    page.get_by_label("Category of Midterm").select_option(label="Midterm")
    page.get_by_role("button", name="A to F").click()
    page.get_by_role("row", name="B 0 1 (+1)").wait_for()
    assert not course.grade_categories.exists()
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Save").dblclick()
    page.get_by_text("Grading scheme saved.").wait_for()

    page = open_page(student.user, viewport={"width": 360, "height": 800}, color_scheme="dark")
    page.goto(reverse("own_grade", args=[course.pk]))
    # (60 × 100% + 20 × 50%) / 80 now, and 70 + 20 × x at the end
    assert page.locator(".stats dd").all_inner_texts() == ["87.5%", "B"]
    assert page.locator("#needed td").all_inner_texts() == ["100%", "50%", "Already safe", "Already safe"]
    assert "Dropped" in page.get_by_role("listitem").filter(has_text="Week 2").inner_text()
    assert find_accessibility_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
