"""Simulate student activity from the first week of the sample course until today."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
from django.db.models import F
from django.utils import timezone

from engine.api import Answer, Answers, CompiledProblem, Variant, Verdict, get_answer_type, load_builtin_specs
from quizzes.analytics.services.analyses import refresh_class_analysis, refresh_copying_analysis
from quizzes.assignments.services.quizzes import create_quiz, set_accommodation, update_quiz
from quizzes.assignments.services.slots import add_problems
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.queries.practice_availability import get_exercise_problem
from quizzes.attempts.services.grading import grade_submitted, list_quiz_entries
from quizzes.attempts.services.item_builder import get_fresh_variant
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.banks.services.banks import copy_builtins
from quizzes.courses.services import add_builtin_quizzes
from quizzes.gradebook.queries.marks import compute_part_maxima, get_attempt_marks
from quizzes.gradebook.services.marking_queue import create_review_request
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Enrollment, Exercise, Grade, Quiz
from quizzes.operations.demo.homework import simulate_homework_features
from quizzes.practice.services import compute_exercise_results

MINUTE, HOUR, DAY, WEEK = (timedelta(**{unit: 1}) for unit in ("minutes", "hours", "days", "weeks"))
ELAPSED_WEEKS = 6
COMPLETED_SET_COUNT = 6  # of the ready course's weekly practice sets
MIDTERM_SLUGS = ["fit-and-judge", "errors-of-a-line", "slope-meaning", "diagnose-residuals", "slope-test"]
WRITE_UP_SLUGS = ["explain-a-fit"]
MIN_CLASS_SIZE_FOR_COPYING = 10
LOW_ERROR_RATE, HIGH_ERROR_RATE = 0.05, 0.55  # errors per part


class TermSimulator:
    """Simulate a term. `students[0]` is the demo account, with all work done but this week's homework."""

    def __init__(self, instructor: Enrollment, assistant: Enrollment, students: list[Enrollment]) -> None:
        self.instructor, self.assistant, self.students = instructor, assistant, students
        self.rng = np.random.default_rng(0)
        self.error_rates = dict(zip(students, [0.33, *self.rng.beta(2, 4.5, len(students) - 1)], strict=True))
        self.now = timezone.now()
        self.next_due = self.now.replace(hour=17, minute=0, second=0, microsecond=0) + 5 * DAY

    def simulate_term(self) -> None:
        ready = add_builtin_quizzes(self.instructor)
        kinds = Quiz.Kind.PRACTICE, Quiz.Kind.HOMEWORK, Quiz.Kind.EXAM
        sets, homework, exams = ([quiz for quiz in ready if quiz.kind == kind] for kind in kinds)
        for index, quiz in enumerate(sets[:COMPLETED_SET_COUNT]):
            started_at = self.now - ELAPSED_WEEKS * WEEK * (1 - index / COMPLETED_SET_COUNT)
            self.publish_quiz(quiz)
            self.simulate_attempts(quiz, self.students[:1], started_at, started_at + DAY)
            self.simulate_practice(quiz, started_at + DAY)
        for quiz in sets[COMPLETED_SET_COUNT:][:2]:
            self.publish_quiz(quiz)
        self.simulate_homework(homework[0], self.sample_students(0.95), weeks_ago=3)
        self.simulate_homework(homework[1], self.sample_students(0.9), weeks_ago=2)
        midterm = self.simulate_midterm()
        write_up = self.make_quiz("Write-up: explain a fit", Quiz.Kind.HOMEWORK, WRITE_UP_SLUGS)
        self.grade_half_of_attempts(self.simulate_homework(write_up, self.sample_students(0.7), weeks_ago=1))
        self.simulate_homework(homework[2], self.students[1::5], weeks_ago=0)
        simulate_homework_features(self, midterm)
        for quiz in exams[:1]:
            self.publish_quiz(
                quiz, marks_release=Quiz.Release.ON_SUBMIT, solutions_release=Quiz.Release.ON_SUBMIT
            )
        self.grant_accommodations(homework[2])
        # The server's worker runs these jobs while the user signs in.
        refresh_class_analysis(self.instructor.course)
        refresh_copying_analysis(midterm)

    def make_quiz(self, title: str, kind: str, slugs: Sequence[str]) -> Quiz:
        assert self.instructor.user
        quiz = create_quiz(self.instructor, title, kind)
        add_problems(self.instructor, quiz, copy_builtins(self.instructor.user, slugs))
        return quiz

    def publish_quiz(self, quiz: Quiz, **settings: object) -> None:
        update_quiz(self.instructor, quiz, published=True, **settings)
        quiz.refresh_from_db()

    def schedule_quiz(self, quiz: Quiz, opens_at: datetime, **settings: object) -> None:
        """Set the dates of `quiz`. Call after its attempts: the services cannot start a closed quiz."""
        self.publish_quiz(quiz, opens_at=opens_at, **settings)
        self.instructor.course.audit_entries.filter(quiz=quiz).update(created_at=opens_at - DAY)

    def sample_students(self, probability: float) -> list[Enrollment]:
        first, *others = self.students
        return [first, *(student for student in others if self.rng.random() < probability)]

    def compute_error_rate(self, student: Enrollment, timestamp: datetime) -> float:
        """Return the error rate of `student` at `timestamp`. It decreases during the term."""
        return min(self.error_rates[student] * (0.6 + 0.15 * ((self.now - timestamp) / WEEK)), 0.9)

    def simulate_homework(self, quiz: Quiz, students: list[Enrollment], weeks_ago: int) -> list[Attempt]:
        due = self.next_due - weeks_ago * WEEK
        self.publish_quiz(quiz)
        # Some submissions are late, but none is in the future.
        attempts = self.simulate_attempts(quiz, students, due - 7 * DAY, min(due + DAY / 2, self.now - HOUR))
        self.schedule_quiz(quiz, due - 9 * DAY, due_at=due, closes_at=due + DAY, late_penalty=10)
        return attempts

    def simulate_midterm(self) -> Quiz:
        """Simulate an exam in which one student copies, and the demo student requests a review."""
        quiz = self.make_quiz("Midterm exam", Quiz.Kind.EXAM, MIDTERM_SLUGS)
        opens = self.next_due - 11 * DAY - 7 * HOUR
        self.publish_quiz(quiz)
        ranked = sorted(self.students[1:], key=self.error_rates.__getitem__)
        copiers = {ranked[-2]: ranked[0]} if len(ranked) >= MIN_CLASS_SIZE_FOR_COPYING else {}
        first_attempt, *_ = self.simulate_attempts(
            quiz, self.students, opens + 55 * MINUTE, opens + HOUR, copiers
        )
        quiz.attempts.update(deadline=F("started_at") + HOUR)
        self.schedule_quiz(quiz, opens, closes_at=opens + 2 * HOUR)
        self.create_review_request(Attempt.objects.get(pk=first_attempt.pk))
        return quiz

    def simulate_attempts(
        self,
        quiz: Quiz,
        students: list[Enrollment],
        earliest: datetime,
        latest: datetime,
        copiers: dict[Enrollment, Enrollment] | None = None,
    ) -> list[Attempt]:
        attempts = {student: start_attempt(quiz, student) for student in students}
        timestamps = {student: earliest + (latest - earliest) * self.rng.random() for student in students}
        rates = [self.compute_error_rate(student, timestamp) for student, timestamp in timestamps.items()]
        fields: dict[Enrollment, dict[str, Answer]] = {student: {} for student in students}
        for entry in list_quiz_entries(quiz.pk):
            items = list(entry.items.order_by("attempt"))
            answer_sets = self.simulate_answers(
                get_displayed_problem(entry), [item.variant for item in items], rates
            )
            answers_by_student = dict(zip(students, answer_sets, strict=True))
            for student, item in zip(students, items, strict=True):
                answers = answers_by_student[(copiers or {}).get(student, student)]
                fields[student] |= {
                    build_field_name(item.position, part): text for part, text in answers.items()
                }
        for student, attempt in attempts.items():
            submit_attempt(attempt, fields[student])
        grade_submitted()
        for student, attempt in attempts.items():
            self.set_attempt_timestamps(attempt, timestamps[student])
        return list(attempts.values())

    def simulate_answers(
        self, problem: CompiledProblem, variants: list[Variant], rates: list[float]
    ) -> list[Answers]:
        """Return simulated answers to `variants`, with the error `rates` approximated by two batches.

        A batch has one rate and costs as much as one student, so only the first student keeps an exact
        rate.
        """
        difficulty = self.rng.uniform(0.5, 1.6)
        batch_rates = np.where(
            self.rng.random(len(rates)) < np.array(rates) / HIGH_ERROR_RATE, HIGH_ERROR_RATE, LOW_ERROR_RATE
        )
        batch_rates[0] = rates[0]
        answer_sets: dict[int, Answers] = {}
        for rate in np.unique(batch_rates):
            indices = np.flatnonzero(batch_rates == rate).tolist()
            batch_answers = problem.simulate_answers(
                [variants[index] for index in indices], self.rng, rate * difficulty
            )
            answer_sets.update(zip(indices, batch_answers, strict=True))
        return [answer_sets[index] for index in range(len(variants))]

    def set_attempt_timestamps(self, attempt: Attempt, timestamp: datetime) -> None:
        started_at = timestamp - self.rng.uniform(35, 55) * MINUTE
        Attempt.objects.filter(pk=attempt.pk).update(
            started_at=started_at, saved_at=timestamp, submitted_at=timestamp
        )
        AnswerRevision.objects.filter(attempt=attempt).update(created_at=timestamp)
        Grade.objects.filter(attempt=attempt).update(created_at=timestamp)

    def simulate_practice(self, topic: Quiz, started_at: datetime) -> None:
        """Simulate four days of exercises on the problems of `topic`, at a decreasing error rate."""
        slugs = list(topic.slots.values_list("entries__version__problem__builtin_slug", flat=True))
        conventions, exercises = self.instructor.course.conventions, []
        for student in self.sample_students(0.3):
            count = 5 if student == self.students[0] else 2
            for index, days in enumerate(np.sort(self.rng.uniform(0, 4, count)).tolist()):
                slug, timestamp = slugs[index % len(slugs)], started_at + days * DAY
                exercise = Exercise(
                    enrollment=student, slug=slug, spec=load_builtin_specs()[slug], conventions=conventions
                )
                problem = get_exercise_problem(exercise)
                exercise.skill, exercise.variant = problem.parts[-1].skill, get_fresh_variant(problem)
                rate = self.compute_error_rate(student, timestamp) * 0.85**index
                [exercise.answers] = problem.simulate_answers([exercise.variant], self.rng, rate)
                [marks] = problem.mark_answers([exercise.variant], [exercise.answers])
                exercise.results = compute_exercise_results(problem, marks)
                exercise.created_at, exercise.marked_at = timestamp - 8 * MINUTE, timestamp
                exercises.append(exercise)
        Exercise.objects.bulk_create(exercises)

    def grade_half_of_attempts(self, attempts: list[Attempt]) -> None:
        """Mark the written parts in half of `attempts`, as the assistant."""
        items = AttemptItem.objects.filter(attempt__in=attempts[: len(attempts) // 2 + 1])
        for item in items.select_related("attempt", "entry__slot"):
            for part in get_displayed_problem(item.entry).parts:
                if get_answer_type(part.kind).is_marked_by_staff:
                    maximum = Decimal(compute_part_maxima(item.entry)[part.name]) / 100
                    points, comment = (
                        (maximum, "Clear, and in the right units.")
                        if len(item.answers[part.name]) > 60
                        else (Decimal(0), "Start from what the slope says about one more unit of x.")
                    )
                    override_part(self.assistant, item, part.name, points, comment=comment)

    def create_review_request(self, attempt: Attempt) -> None:
        items = list(attempt.items.select_related("attempt__quiz", "entry__slot"))
        marks = get_attempt_marks(attempt, items) or {}
        incorrect_parts = [
            (item, name)
            for item in items
            for name, mark in marks[item.position].items()
            if mark.verdict == Verdict.INCORRECT and get_answer_type(mark.part.kind).is_numeric
        ]
        for item, name in incorrect_parts[:1]:
            create_review_request(item, name, "I think my method was right here. Could you look again?")

    def grant_accommodations(self, quiz: Quiz) -> None:
        Enrollment.objects.filter(pk=self.students[-1].pk).update(time_multiplier=Decimal("1.5"))
        set_accommodation(self.instructor, quiz, self.students[-1], due_at=self.next_due + 3 * DAY)
