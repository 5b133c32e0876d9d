"""An exam load test on isolated servers, and the consistency checks that follow it."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from benchmarks import data
from benchmarks.browsers import RequestStats, SimulatedStudent
from benchmarks.consistency import find_grade_count_errors, find_lost_answers
from benchmarks.exam_load import ExamLoadTest, StudentSchedule
from benchmarks.instructor import InstructorClient, is_finished
from quizzes.models import Attempt, AttemptItem, Grade, Job
from tests import factories
from tests.processes.servers import wait_until

RECOVERY_SECONDS = 60
ARRIVALS_PER_SECOND = 4
MAX_STUDENTS = 1000
MAX_CONCURRENT_STUDENTS = 24
ATTEMPT_SECONDS = 5
POINTS = 4


class ExamDrill:
    """Starts students until the drill ends, so that a fault affects every step from login to receipt."""

    def __init__(self, installation, prior_attempt_count=0):
        self.installation, self.site, self.request_stats = installation, installation.site, RequestStats()
        enrollment = data.create_instructor()
        self.quiz = factories.make_quiz(enrollment, data.EXAM, POINTS, time_limit=60, shuffle=True)
        self.enrollments = data.add_students(enrollment.course, MAX_STUDENTS)
        if prior_attempt_count:
            data.add_graded_attempts(
                self.quiz, data.add_students(enrollment.course, prior_attempt_count), 200
            )
        self.instructor = InstructorClient(self.site.url, enrollment)
        self.regrade = None
        self.recoveries = {}
        self.outages = []

    @contextmanager
    def run_load(self):
        schedules = {}
        for index, enrollment in enumerate(self.enrollments):
            start = (index + random.random()) / ARRIVALS_PER_SECOND
            student = SimulatedStudent(self.site.url, self.request_stats, enrollment.username)
            schedules[student] = StudentSchedule(start, start + ATTEMPT_SECONDS, 0.7, submits=index % 10 < 9)
        load_test = ExamLoadTest(self.quiz.pk, schedules, MAX_CONCURRENT_STUDENTS)
        self.students = list(schedules)
        self.installation.start_site()
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(load_test.run_exam)
            try:
                wait_until(lambda: future.done() or self.get_graded_attempts().exists(), "the first grade")
                yield self
            finally:
                load_test.stop_arrivals()
                future.result()
        self.students = [student for student in schedules if student.attempt_id]
        self.expire_abandoned_attempts()

    def get_graded_attempts(self):
        return self.quiz.attempts.filter(enrollment__lte=self.enrollments[-1].pk, state=Attempt.State.GRADED)

    def expire_abandoned_attempts(self):
        """Expire only the attempts of disconnected students: expiring others would mask a lost submission."""
        abandoned_ids = [student.attempt_id for student in self.students if not student.submitted_at]
        Attempt.objects.filter(pk__in=abandoned_ids).update(deadline=timezone.now() - timedelta(minutes=1))
        unmarked = Q(pk__in=abandoned_ids, state=Attempt.State.OPEN) | Q(state=Attempt.State.SUBMITTED)
        wait_until(lambda: not Attempt.objects.filter(unmarked).exists(), "the last grade", RECOVERY_SECONDS)

    def start_regrade(self):
        self.regrade = self.instructor.preview_regrade(self.quiz, POINTS + self.quiz.regrades.count() + 1)

    def finish_regrade(self):
        wait_until(lambda: is_finished(self.regrade), "the preview", 300)
        self.instructor.apply_regrade(self.regrade)
        wait_until(lambda: is_finished(self.regrade), "the regrade", RECOVERY_SECONDS)
        self.quiz.refresh_from_db()
        assert self.quiz.edition == self.regrade.edition

    def wait_for_recovery(self, fault):
        """Wait until interrupted work is done and a new attempt is graded. Call when `fault` ends."""
        start_time, now = time.monotonic(), timezone.now()
        interrupted = list(Job.objects.filter(state=Job.State.RUNNING).values_list("pk", flat=True))
        unfinished = Job.objects.filter(pk__in=interrupted).exclude(state__in=["done", "waiting"])
        unmarked = Attempt.objects.filter(state=Attempt.State.SUBMITTED, submitted_at__lte=now)
        conditions = {
            "the grade of a new attempt": self.get_graded_attempts().filter(started_at__gt=now).exists,
            "the pending grades": lambda: not unmarked.exists(),
            "the interrupted jobs": lambda: not unfinished.exists(),
        }
        for description, condition in conditions.items():
            wait_until(
                condition, f"{description} after {fault}", start_time + RECOVERY_SECONDS - time.monotonic()
            )
        self.recoveries[fault] = time.monotonic() - start_time

    def list_unexpected_failures(self):
        return [
            failure
            for failure in self.request_stats.failures
            if not any(
                failure.sent_at <= ended and start_time <= failure.failed_at
                for start_time, ended in self.outages
            )
        ]

    def list_discrepancies(self):
        discrepancies = find_lost_answers(self.quiz, self.students) + find_grade_count_errors(
            self.quiz, self.students
        )
        return discrepancies + self.compare_with_control_run()

    def compare_with_control_run(self):
        """List grades that differ from a control student's, who submits the same work with no fault."""
        controls = self._create_control_students()
        asyncio.run(_submit_control_attempts(controls))
        waiting = Attempt.objects.filter(state=Attempt.State.SUBMITTED)
        wait_until(lambda: not waiting.exists(), "the control grades")
        marks = _get_marks_by_attempt(Grade.objects.current().filter(attempt__quiz=self.quiz))
        discrepancies = [
            f"{student.username}: the grade differs from the control run"
            for student, control in controls.items()
            if marks.get(student.attempt_id) != marks[control.attempt_id]
        ]
        return discrepancies + self._compare_with_control_regrade(marks) if self.regrade else discrepancies

    def _compare_with_control_regrade(self, marks):
        control_regrade = self.instructor.preview_regrade(self.quiz, self.quiz.slots.first().points)
        wait_until(lambda: is_finished(control_regrade), "the control regrade", 300)
        control_marks = _get_marks_by_attempt(
            Grade.objects.filter(attempt__quiz=self.quiz, edition=control_regrade.edition)
        )
        return [
            f"Attempt {pk}: differs from the control regrade"
            for pk in control_marks
            if marks.get(pk) != control_marks[pk]
        ]

    def _create_control_students(self):
        enrollments = data.add_students(self.quiz.course, len(self.students))
        controls = {}
        for student, enrollment, cookies in zip(
            self.students, enrollments, data.create_session_cookies(enrollments), strict=True
        ):
            controls[student] = control = SimulatedStudent(
                self.site.url, RequestStats(), enrollment.username, cookies
            )
            control.attempt_id = Attempt.objects.create(quiz=self.quiz, enrollment=enrollment, number=1).pk
            paper = AttemptItem.objects.filter(attempt=student.attempt_id).values(
                "entry_id", "position", "variant"
            )
            AttemptItem.objects.bulk_create(
                AttemptItem(attempt_id=control.attempt_id, **item) for item in paper
            )
        return controls

    def format_summary(self):
        saves = sum(len(student.acknowledged) for student in self.students)
        recoveries = "; ".join(f"{fault}: {seconds:.0f} s" for fault, seconds in self.recoveries.items())
        return (
            f"{len(self.students)} students, {saves} saves acknowledged, "
            f"{len(self.request_stats.failures)} requests sent again, "
            f"slowest save {max(self.request_stats.seconds['save']):.1f} s. Recovery from {recoveries}"
        )


async def _submit_control_attempts(controls):
    for student, control in controls.items():
        async with control:
            control.answers = student.answers
            await control.submit_attempt()


def _get_marks_by_attempt(grades):
    return {pk: grade for pk, *grade in grades.values_list("attempt", "points", "marks")}
