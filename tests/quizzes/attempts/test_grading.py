import re
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from quizzes.attempts.services import grading
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.models import Attempt, Grade, Job
from tests.factories import CORRECT_ANSWERS, create_graded_attempt, enroll_user, make_quiz, run_jobs


def submit_correct_answers(quiz, enrollment):
    attempt = start_attempt(quiz, enrollment)
    submit_attempt(attempt, {f"1.{part}": text for part, text in CORRECT_ANSWERS.items()})
    attempt.refresh_from_db()
    return attempt


def test_grading_follow_through_limits_error_to_one_part(quiz, student):
    attempt = create_graded_attempt(
        quiz, student, {"slope": "0.6", "intercept": "2.2", "sse": "3", "r_squared": "0.5"}
    )
    grade = attempt.grades.get()
    [marks] = grade.marks.values()
    assert grade.points == 3
    assert [verdict for _, verdict, _ in marks.values()] == [
        "correct",
        "correct",
        "incorrect",
        "follow_through",
    ]


def test_grading_indivisible_points_preserves_total(instructor, student):
    quiz = make_quiz(instructor, points=Decimal("0.99"))
    assert create_graded_attempt(quiz, student, CORRECT_ANSWERS).grades.get().points == Decimal("0.99")


def test_grading_invalid_variant_fails_only_its_attempt(quiz, student, classmate):
    broken, valid = submit_correct_answers(quiz, student), submit_correct_answers(quiz, classmate)
    broken.items.update(variant={})
    run_jobs()
    assert dict(quiz.attempts.values_list("pk", "state")) == {broken.pk: "fault", valid.pk: "graded"}
    assert list(Grade.objects.values_list("attempt", "points")) == [(valid.pk, 4)]


def test_store_grades_with_stale_revision_stores_nothing(quiz, student):
    attempt = submit_correct_answers(quiz, student)
    marked = grading.mark_attempts({attempt.pk: attempt.revision}, grading.list_quiz_entries(quiz.pk))
    quiz.attempts.update(revision=attempt.revision + 1)
    with transaction.atomic():
        assert grading.store_grades(marked, 0, Attempt.State.SUBMITTED) == []
    assert not Grade.objects.exists()


def test_grading_backlog_over_batch_size_grades_all(quiz, student, classmate, monkeypatch):
    monkeypatch.setattr(grading, "BATCH_SIZE", 1)
    submit_correct_answers(quiz, student)
    submit_correct_answers(quiz, classmate)
    run_jobs()
    assert list(Grade.objects.values_list("points", flat=True)) == [4, 4]


def test_grading_job_is_delayed_only_with_backlog(quiz):
    def measure_job_delay(count):
        """Return the job delay in seconds for a submission made while `count` others are being marked."""
        for _ in range(count):
            submit_correct_answers(quiz, enroll_user(quiz.course))
        Job.objects.update(state=Job.State.RUNNING)
        submit_correct_answers(quiz, enroll_user(quiz.course))
        job = Job.objects.get(state=Job.State.QUEUED)
        return round((job.available_at - job.created_at).total_seconds())

    assert (measure_job_delay(2), measure_job_delay(10)) == (0, 2)
    Job.objects.update(available_at=timezone.now())
    run_jobs()
    assert Grade.objects.count() == 14


def test_review_without_stored_remarks_recomputes_same_feedback(client_for, quiz, student, monkeypatch):
    attempt = create_graded_attempt(
        quiz, student, {"slope": "0.6", "intercept": "2.2", "sse": "3", "r_squared": "0.5"}
    )

    def list_feedback():
        return re.findall(
            '"part-feedback">(.*)</div>', client_for(student).get(attempt.get_absolute_url()).text
        )

    with monkeypatch.context() as patch:
        patch.delattr("engine.problem.grade_numeric_answers")
        stored = list_feedback()
    Grade.objects.update(remarks={})
    assert list_feedback() == stored
    assert "it follows from your answer to “" in stored[-1]
