"""Benchmark each step of a quiz with sequential requests, relative to the floor (a minimal write)."""

import asyncio
from argparse import Namespace
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from statistics import median

from benchmarks import data
from benchmarks.browsers import RequestStats, SimulatedStudent
from benchmarks.installation import SETUPS, BenchmarkInstallation, create_installation
from benchmarks.report import check_maximum, compute_percentile_ms, print_table
from quizzes.models import Attempt
from tests import factories
from tests.processes.servers import wait_until

ROUND_COUNT = 4
STUDENTS_PER_ROUND = 64
SAVES_PER_STUDENT = 8
BASELINE = "Floor: session, user, CSRF, one UPDATE"
PREPARED_BASELINE = "The same with prepared session and user"
START, SAVE, SUBMIT, REVIEW = (
    "Start an attempt and show it",
    "Save an answer",
    "Submit, with its marking",
    "Review page",
)
WORKING = "Open the working of a right answer"
READ, SIGN_IN, SUBMIT_UNBATCHED = "Show how a number is read", "Sign in", "Submit, marked alone"
# The requests of each operation, and its targets: milliseconds of CPU, and a multiple of the floor.
OPERATIONS: dict[str, tuple[list[str], tuple[float, float] | None]] = {
    BASELINE: (["floor"], None),
    PREPARED_BASELINE: (["own"], None),
    START: (["start", "paper"], (25, 7)),
    SAVE: (["save"], (5, 1.5)),
    SUBMIT: (["submit"], (14, 4)),
    REVIEW: (["review"], (21, 6)),
    WORKING: (["working"], None),
    SUBMIT_UNBATCHED: (["submit"], None),
    READ: (["read"], None),
    SIGN_IN: (["sign-in page", "sign in"], None),
}

StudentAction = Callable[[SimulatedStudent], Awaitable[object]]


class OperationMeter:
    """Accumulates CPU time per operation. Rounds interleave them, so that speed drift affects all equally."""

    def __init__(self, installation: BenchmarkInstallation, quiz_id: int) -> None:
        self.installation, self.quiz_id = installation, quiz_id
        self.request_stats = RequestStats()
        self.cpu: Counter[str] = Counter()
        self.count: Counter[str] = Counter()

    async def measure_operation(
        self, operation: str, action: StudentAction, students: list[SimulatedStudent]
    ) -> None:
        before = self.installation.get_cpu_seconds()
        for student in students:
            await action(student)
        await asyncio.to_thread(wait_for_marking)
        self.cpu[operation] += self.installation.get_cpu_seconds() - before
        self.count[operation] += len(students)

    async def run_round(self, students: list[SimulatedStudent]) -> None:
        async with AsyncExitStack() as stack:
            for student in students:
                await stack.enter_async_context(student)
            await self.measure_operation(SIGN_IN, lambda student: student.sign_in(student.username), students)
            await self.measure_operation(START, lambda student: student.start_attempt(self.quiz_id), students)
            sheets = await asyncio.to_thread(
                data.simulate_attempt_answers, [student.attempt_id for student in students]
            )

            async def save_next(student: SimulatedStudent) -> None:
                unsaved_answers = (
                    pair for pair in sheets[student.attempt_id].items() if pair[0] not in student.answers
                )
                await student.save_answers(dict([next(unsaved_answers)]))

            repeated_students = students * SAVES_PER_STUDENT
            await self.measure_operation(
                BASELINE, lambda student: student.send_request("floor", "/floor/", data={}), repeated_students
            )
            await self.measure_operation(
                PREPARED_BASELINE,
                lambda student: student.send_request("own", "/own-floor/", data={}),
                students,
            )
            await self.measure_operation(SAVE, save_next, repeated_students)
            await self.measure_operation(
                READ, lambda student: student.parse_answer("1.slope", "3/5"), students * 2
            )
            for student in students:
                await student.save_answers(sheets[student.attempt_id])
            unbatched_count = len(students) // 8
            await self.measure_operation(SUBMIT, SimulatedStudent.submit_attempt, students[unbatched_count:])
            await self.measure_operation(SUBMIT_UNBATCHED, submit_unbatched, students[:unbatched_count])
            await self.measure_operation(REVIEW, lambda student: student.load_result("review"), students)
            await self.measure_operation(WORKING, SimulatedStudent.open_working, students)

    def get_mean_cpu_ms(self, operation: str) -> float:
        return 1000 * self.cpu[operation] / self.count[operation]


async def submit_unbatched(student: SimulatedStudent) -> None:
    await student.submit_attempt()
    await asyncio.to_thread(wait_for_marking)


def wait_for_marking() -> None:
    wait_until(lambda: not Attempt.objects.filter(state=Attempt.State.SUBMITTED).exists(), "the marking")


def run_benchmark(setup: str, options: Namespace) -> None:
    with create_installation(setup, DJANGO_SETTINGS_MODULE="benchmarks.settings") as installation:
        instructor = data.create_instructor()
        quiz = factories.make_quiz(instructor, data.EXAM, time_limit=60)
        enrollments = data.add_students(instructor.course, (ROUND_COUNT + 1) * STUDENTS_PER_ROUND)
        installation.start_site()
        warm_up, meter = OperationMeter(installation, quiz.pk), OperationMeter(installation, quiz.pk)
        for index, round_meter in enumerate([warm_up] + [meter] * ROUND_COUNT):
            url, round_enrollments = installation.site.url, enrollments[index :: ROUND_COUNT + 1]
            asyncio.run(
                round_meter.run_round(
                    [
                        SimulatedStudent(url, round_meter.request_stats, enrollment.username)
                        for enrollment in round_enrollments
                    ]
                )
            )
        assert not meter.request_stats.failures, meter.request_stats.failures
        header = ["Operation", "CPU, ms", "× floor", "Median, ms", "p95, ms", "Queries"]
        print_table(
            f"Steps of a quiz: {SETUPS[setup]}", header, [build_table_row(meter, name) for name in OPERATIONS]
        )


def build_table_row(meter: OperationMeter, operation: str) -> list[object]:
    steps, targets = OPERATIONS[operation]
    cost = meter.get_mean_cpu_ms(operation)
    figures: list[object] = [cost, cost / meter.get_mean_cpu_ms(BASELINE)]
    if targets:
        description = f"{operation} ({meter.installation.setup})"
        figures = [
            check_maximum(description, formatted_value, target)
            for formatted_value, target in zip(figures, targets, strict=True)
        ]
    seconds = [sum(pair) for pair in zip(*(meter.request_stats.seconds[step] for step in steps), strict=True)]
    queries = sum(int(median(meter.request_stats.queries[step])) for step in steps)
    return [
        operation,
        *figures,
        compute_percentile_ms(seconds, 50),
        compute_percentile_ms(seconds, 95),
        queries,
    ]
