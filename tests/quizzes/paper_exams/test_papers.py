"""Paper generation, and its interaction with other features."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.accounts.services.erasure import erase_person
from quizzes.assignments.services import slots
from quizzes.assignments.services.quizzes import delete_quiz, update_quiz
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.models import Attempt, Quiz, Role
from quizzes.paper_exams.services import papers
from quizzes.regrades.services import marking_rules
from quizzes.regrades.services.regrades import create_regrade
from tests import factories
from tests.quizzes.paper_exams.support import HEADER, RIGHT, generate_papers, get_points, upload_answers


def test_paper_is_hidden_until_entered_published_and_released(instructor, student, client_for):
    quiz = factories.make_quiz(
        instructor, published=False, due_at=timezone.now() - timedelta(days=3), late_penalty=10
    )
    paper = generate_papers(instructor, quiz, paper_only=True)[student]
    client = client_for(student)
    assert client.get(paper.get_absolute_url()).status_code == 404
    assert list_gradebook_quizzes(quiz.course) == []

    upload_answers(instructor, quiz, [HEADER, [paper.paper_code, "0.6", "9"]])

    def get_visible_feedback():
        page = client.get(paper.get_absolute_url()).text
        return "Incorrect" in page, "<strong>2.2</strong>" in page

    assert get_visible_feedback() == (False, False)
    assert list_gradebook_quizzes(quiz.course) == [quiz] and get_points(quiz, student) == 1
    update_quiz(instructor, quiz, published=True, solutions_release=Quiz.Release.WITHHELD)
    assert get_visible_feedback() == (True, False)
    update_quiz(instructor, quiz, solutions_released=True)
    assert get_visible_feedback() == (True, True)


def test_paper_generation_defaults_to_paper_only(instructor, quiz, student, client_for):
    client = client_for(instructor)
    assert re.search(r'name="paper_only"[^>]* checked', client.get(quiz.get_paper_url()).text)
    client.post(reverse("make_papers", args=[quiz.pk]), {"first": "", "paper_only": "on"})
    factories.run_jobs()
    quiz.refresh_from_db()

    with pytest.raises(BusinessRuleError, match="sat on paper"):
        start_attempt(quiz, student)
    dashboard = client_for(student).get(quiz.course.get_absolute_url()).text
    assert "On paper" in dashboard and "Missed" not in dashboard


def test_paper_for_single_student_keeps_online_attempts_open(
    instructor, quiz, student, classmate, client_for
):
    client, url = client_for(instructor), reverse("make_papers", args=[quiz.pk])
    assert "2 students match" in client.post(url, {"first": "", "q": "tester"}).text
    client.post(url, {"first": "", "paper_only": "on", "q": "sam"})
    factories.run_jobs()
    quiz.refresh_from_db()
    assert quiz.attempts.get().enrollment == student and start_attempt(quiz, classmate).is_open


def test_paper_counts_as_attempt_only_after_entry(instructor, quiz, student, classmate):
    papers_by_student = generate_papers(instructor, quiz)
    online = factories.create_graded_attempt(quiz, student, {"slope": "0.6"})

    upload_answers(
        instructor, quiz, [HEADER, *([paper.paper_code, *RIGHT] for paper in papers_by_student.values())]
    )

    assert list(student.attempts.order_by("number").values_list("pk", "number")) == [
        (online.pk, 1),
        (papers_by_student[student].pk, 2),
    ]
    with pytest.raises(BusinessRuleError, match="used all"):
        start_attempt(quiz, classmate)


def test_papers_lock_quiz_and_cannot_be_discarded_after_entry(instructor, quiz, student):
    generate_papers(instructor, quiz, paper_only=True)
    with pytest.raises(BusinessRuleError, match="discard them"):
        slots.update_slot(quiz.slots.get(), points=8, pick=1)
    with pytest.raises(BusinessRuleError):
        delete_quiz(instructor, quiz)
    upload_answers(instructor, quiz, [HEADER, [quiz.attempts.get().paper_code, *RIGHT]], apply=False)
    papers.discard_papers(instructor, quiz)
    connection.check_constraints()
    assert not Attempt.objects.exists()
    slots.update_slot(quiz.slots.get(), points=8, pick=1)

    upload_answers(
        instructor, quiz, [HEADER, [generate_papers(instructor, quiz)[student].paper_code, *RIGHT]]
    )

    with pytest.raises(BusinessRuleError, match="papers stay"):
        papers.discard_papers(instructor, quiz)
    assert (get_points(quiz, student), quiz.paper_only) == (8, False)


def test_lms_export_warns_of_unentered_papers(instructor, quiz, student, client_for):
    generate_papers(instructor, quiz, paper_only=True)
    page = client_for(instructor).get(reverse("export_to_lms", args=[quiz.course_id]), {"format": "canvas"})
    assert "1 printed paper has not been entered" in page.text


def test_first_paper_generation_by_assistant_is_rejected(course, quiz, student):
    with pytest.raises(BusinessRuleError, match="An instructor"):
        generate_papers(factories.enroll_user(course, role=Role.ASSISTANT), quiz)


def test_regrade_applies_to_papers_entered_before_and_after(instructor, quiz, student, classmate):
    papers_by_student = generate_papers(instructor, quiz)
    upload_answers(instructor, quiz, [HEADER, [papers_by_student[student].paper_code, *RIGHT]])
    rules = marking_rules.get_current_rules(quiz.pk)
    create_regrade(instructor, quiz, rules | {"points": dict.fromkeys(rules["points"], "8.00")}, apply=True)
    factories.run_jobs()

    upload_answers(instructor, quiz, [HEADER, [papers_by_student[classmate].paper_code, "0.6"]])

    assert (get_points(quiz, student), get_points(quiz, classmate)) == (8, 2)


def test_unentered_paper_is_redacted_in_personal_export_and_erased(instructor, quiz, student):
    paper = generate_papers(instructor, quiz)[student]
    upload_answers(instructor, quiz, [HEADER, [paper.paper_code, *RIGHT]], apply=False)

    exported = export_person(find_person("sam"))
    erase_person(find_person("sam"))

    assert [item["variant"] for item in exported["quizzes.Item"]] == [None]
    assert not Attempt.objects.exists() and not quiz.answer_sheets.get().rows.exists()
