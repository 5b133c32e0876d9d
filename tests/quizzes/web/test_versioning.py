from datetime import UTC, datetime
from decimal import Decimal

from django.urls import reverse
from django.utils.html import strip_tags

from quizzes.assignments.services import quizzes
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.gradebook.services.overrides import excuse_student
from quizzes.models import Course, Quiz, Role, Section
from tests.factories import TEXTBOOK, enroll_user, make_quiz
from tests.quizzes.banks.pages import FormFieldParser

CLOSES_AT = datetime(2090, 5, 1, 12, 0, tzinfo=UTC)


class FormTab:
    """Submit the fields of the last response's form that contains `marker`, as a browser does."""

    def __init__(self, client, url, marker="form_version"):
        self.client, self.url, self.marker = client, url, marker
        self.load_response(client.get(url))

    def load_response(self, response):
        self.response = response
        if response.status_code == 200:
            self.text = " ".join(strip_tags(response.text).split())
            html = next((form for form in response.text.split("<form") if self.marker in form), "")
            self.fields = FormFieldParser(html.partition("</form>")[0]).fields

    def submit_form(self, values=None, url=None):
        self.load_response(self.client.post(url or self.url, self.fields | (values or {})))
        return self.response.status_code


def open_settings(client, quiz):
    return FormTab(client, reverse("quiz_settings", args=[quiz.pk]))


def test_stale_form_merges_both_edits_on_second_save(client_for, instructor, quiz):
    quizzes.update_quiz(instructor, quiz, hints=True, instructions="One\nTwo")
    tab = open_settings(client_for(instructor), quiz)
    quizzes.update_quiz(instructor, quiz, closes_at=CLOSES_AT, hints=False, shuffle=True, kind="practice")
    assert tab.submit_form({"title": "Mine"}) == 200
    assert "Closes was (empty) and is now 2090-05-01 12:00" in tab.text
    assert "was Yes and is now No" in tab.text and "is now Practice" in tab.text
    assert "Saving replaces" not in tab.text and Quiz.objects.get().title == quiz.title

    assert tab.submit_form() == 302
    quiz.refresh_from_db()
    assert (quiz.title, quiz.closes_at, quiz.kind) == ("Mine", CLOSES_AT, "practice")
    assert (quiz.hints, quiz.shuffle, quiz.instructions) == (False, True, "One\nTwo")


def test_conflict_on_one_field_shows_all_three_values_as_text(client_for, instructor, quiz):
    tab = open_settings(client_for(instructor), quiz)
    quizzes.update_quiz(instructor, quiz, title="<b>Theirs")
    tab.submit_form({"title": "Mine"})
    assert (
        f"Title was {quiz.title} and is now &lt;b&gt;Theirs. Saving replaces that with your Mine." in tab.text
    )
    assert tab.fields["title"] == ["Mine"]


def test_identical_change_is_no_conflict(client_for, instructor, quiz):
    tab = open_settings(client_for(instructor), quiz)
    quizzes.update_quiz(instructor, quiz, title="Same")
    assert tab.submit_form({"title": "Same"}) == 302


def test_version_survives_a_validation_error(client_for, instructor, quiz):
    tab = open_settings(client_for(instructor), quiz)
    assert tab.submit_form({"title": ""}) == 200
    quizzes.update_quiz(instructor, quiz, access_code="owl")
    assert tab.submit_form({"title": "Mine"}) == 200
    assert tab.fields["access_code"] == ["owl"]


def test_changed_time_zone_does_not_move_the_dates(client_for, instructor, quiz):
    quizzes.update_quiz(instructor, quiz, closes_at=CLOSES_AT)
    tab = open_settings(client_for(instructor), quiz)
    Course.objects.update(time_zone="Asia/Tokyo")
    assert [tab.submit_form({"title": "Mine"}), tab.submit_form()] == [200, 302]
    assert Quiz.objects.get().closes_at == CLOSES_AT


def test_stale_accommodation_keeps_a_colleagues_extension(client_for, instructor, student, quiz):
    tab = FormTab(client_for(instructor), reverse("accommodate", args=[quiz.pk, student.pk]))
    quizzes.set_accommodation(instructor, quiz, student, extra_attempts=2)
    assert [tab.submit_form({"time_multiplier": "1.5"}), tab.submit_form()] == [200, 302]
    student.refresh_from_db()
    assert (student.time_multiplier, quiz.accommodations.get().extra_attempts) == (Decimal("1.5"), 2)


def test_field_added_after_opening_keeps_its_stored_value(client_for, instructor, course):
    assistant = enroll_user(course, role=Role.ASSISTANT)
    tab = FormTab(client_for(instructor), reverse("person", args=[assistant.pk]))
    assistant.assisted_sections.set([Section.objects.create(course=course, name=name) for name in "AB"])
    tab.submit_form({"given_name": "Ada"})
    assert "was (empty) and is now A, B" in tab.text
    assert tab.submit_form() == 302
    assert assistant.assisted_sections.count() == 2


def test_stale_score_shows_a_colleagues_decision(client_for, instructor, student, quiz):
    tab = FormTab(client_for(instructor), reverse("student_score", args=[student.pk, quiz.pk]))
    excuse_student(instructor, quiz, student, "Ill")
    assert tab.submit_form({"points": "2", "reason": "Oral exam"}) == 200
    assert "is now Excused" in tab.text and tab.fields["reason"] == ["Oral exam"]
    assert tab.submit_form() == 302


def test_stale_points_block_publishing_and_are_merged(client_for, instructor):
    quiz = make_quiz(instructor, [TEXTBOOK] * 2, published=False)
    first, second = quiz.slots.all()
    tab = FormTab(client_for(instructor), reverse("quiz_problems", args=[quiz.pk]))
    quiz.slots.filter(pk=second.pk).update(points=9)
    publish_url = reverse("publish_quiz", args=[quiz.pk])
    assert tab.submit_form({f"{first.pk}-points": "1"}, publish_url) == 200
    assert "Problem 2, points was 4 and is now 9" in tab.text and not Quiz.objects.get().published
    assert tab.submit_form(url=publish_url) == 302
    assert list(quiz.slots.values_list("points", flat=True)) == [1, 9] and Quiz.objects.get().published


def test_invalid_points_are_kept_and_block_publishing(client_for, instructor):
    quiz = make_quiz(instructor, published=False)
    name = f"{quiz.slots.get().pk}-points"
    tab = FormTab(client_for(instructor), reverse("quiz_problems", args=[quiz.pk]))
    assert tab.submit_form({name: "5000"}, reverse("publish_quiz", args=[quiz.pk])) == 200
    assert tab.fields[name] == ["5000"] and not Quiz.objects.get().published


def test_points_edit_after_student_started_is_rejected(client_for, instructor, student, quiz):
    tab = FormTab(client_for(instructor), reverse("quiz_problems", args=[quiz.pk]))
    start_attempt(quiz, student)
    tab.submit_form({f"{quiz.slots.get().pk}-points": "1"}, reverse("change_problems", args=[quiz.pk]))
    assert "Students have started this quiz" in tab.text and quiz.slots.get().points == 4
