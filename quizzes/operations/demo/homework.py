"""Add retries, a mastery assignment and practice sets to the sample course."""

from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from quizzes.assignments.services.quizzes import create_quiz
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.queries.practice_availability import get_exercise_problem
from quizzes.attempts.services.grading import grade_submitted
from quizzes.attempts.services.lifecycle import submit_attempt
from quizzes.attempts.services.retries import start_retry
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.banks.services.banks import create_problem
from quizzes.gradebook.queries.retry_offers import iter_retryable_attempts
from quizzes.mastery.services import mark_mastery_exercise, set_skills, start_mastery_exercise
from quizzes.models import Quiz
from quizzes.practice.services import set_practice_problems
from quizzes.practice_sets.services import enqueue_practice_sets

if TYPE_CHECKING:
    from quizzes.operations.demo.simulation import TermSimulator

RETRY_SLUGS = ["line-from-sums", "errors-of-a-line"]
MASTERY_SKILLS = ["line", "prediction", "r-squared"]
ACTIVE_STUDENT_COUNT = 6
OWN_PROBLEM = {
    "title": "Our own: fit a line to six points",
    "family": "simple-regression",
    "n": 6,
    "parts": ["slope", "intercept"],
}


def simulate_retries(simulator: TermSimulator) -> None:
    """Add open homework with priced retries and hints. The demo student has retries left."""
    quiz = simulator.make_quiz("Warm-up: try until it is right", Quiz.Kind.HOMEWORK, RETRY_SLUGS)
    simulator.publish_quiz(quiz, retries=2, retry_cost=10, hint_cost=10)
    students, now = simulator.sample_students(0.8), simulator.now
    simulator.simulate_attempts(quiz, students, now - timedelta(days=2), now - timedelta(days=1))
    for student in students[1:ACTIVE_STUDENT_COUNT]:
        for _, offers in iter_retryable_attempts(student):
            retry = start_retry(offers[0].item)
            item = retry.items.get()
            [answers] = get_displayed_problem(item.entry).simulate_answers([item.variant], simulator.rng, 0.1)
            submit_attempt(
                retry, {build_field_name(item.position, part): text for part, text in answers.items()}
            )
    grade_submitted()
    simulator.schedule_quiz(quiz, now - timedelta(days=3), due_at=simulator.next_due - timedelta(days=2))


def simulate_mastery(simulator: TermSimulator) -> None:
    """Add an open mastery assignment, in which a few students have reached the first skill."""
    instructor = simulator.instructor
    assert instructor.user, f"enrollment {instructor.pk} has no user"
    problem = create_problem(instructor.user.banks.earliest("pk"), OWN_PROBLEM, instructor.user)
    set_practice_problems(instructor, [problem.pk])
    quiz = create_quiz(instructor, "Master the fitted line", Quiz.Kind.MASTERY)
    set_skills(instructor, quiz, MASTERY_SKILLS, Decimal(3))
    due_at = simulator.next_due - timedelta(days=4)  # tomorrow, so that Home announces it
    simulator.publish_quiz(quiz, due_at=due_at, closes_at=due_at + timedelta(days=1), late_penalty=10)
    for student in simulator.students[:ACTIVE_STUDENT_COUNT:2]:
        for skill, error_rate in [*[(MASTERY_SKILLS[0], 0.0)] * 3, (MASTERY_SKILLS[1], 0.4)]:
            exercise = start_mastery_exercise(quiz, student, skill)
            [answers] = get_exercise_problem(exercise).simulate_answers(
                [exercise.variant], simulator.rng, error_rate
            )
            mark_mastery_exercise(exercise, answers, allow_blanks=True)


def simulate_homework_features(simulator: TermSimulator, exam: Quiz) -> None:
    simulate_retries(simulator)
    simulate_mastery(simulator)
    enqueue_practice_sets(simulator.instructor, exam)
