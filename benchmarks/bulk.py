"""Benchmark regrades, exports and a roster import, each from the request to the finished result."""

import re
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks import data
from benchmarks.installation import SETUPS, BenchmarkInstallation, create_installation
from benchmarks.instructor import InstructorClient, is_finished
from benchmarks.report import check_maximum, check_minimum, print_table
from quizzes.attempts.services.grading import list_quiz_entries
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.models import Grade, Heartbeat, Job, Quiz
from tests import factories
from tests.processes.servers import wait_until

STUDENT_COUNT = 10_000
ATTEMPTS_PER_STUDENT = 10
DISTINCT_ATTEMPT_COUNT = 2500
ROSTER_ROWS = 5000
# Sample size for the median. Each web process's first export also compiles the problems, so 3 is too few.
EXPORT_COUNT = 7

TableRow = list[object]


class RegradeMeasurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    answers: int
    memory_growth_mib: float

    def to_row(self, name: str, formatted_value: str) -> TableRow:
        return [name, formatted_value, self.seconds, self.cpu_seconds, self.memory_growth_mib]


def run_benchmark(setup: str, options: Namespace) -> None:
    size = options.students or STUDENT_COUNT
    with create_installation(setup) as installation:
        enrollment = data.create_instructor()
        students = data.add_students(enrollment.course, size)
        exam, drill = (factories.make_quiz(enrollment, specs) for specs in (data.EXAM, [data.SIX_PARTS]))
        data.add_graded_attempts(exam, students[: size // 2], DISTINCT_ATTEMPT_COUNT)
        data.add_graded_attempts(
            drill, students, DISTINCT_ATTEMPT_COUNT, attempts_per_student=ATTEMPTS_PER_STUDENT
        )
        installation.start_site()
        wait_for_workers(1)
        instructor = InstructorClient(installation.site.url, enrollment)
        rows = [
            *measure_regrades(installation, instructor, exam, drill),
            *measure_exports(installation, instructor, exam),
            measure_roster_import(installation),
        ]
    print_table(
        f"Bulk work: {SETUPS[setup]}", ["Work", "Figure", "Seconds", "CPU, s", "Memory gained, MiB"], rows
    )


def wait_for_workers(count: int) -> None:
    wait_until(lambda: Heartbeat.objects.filter(queue=Job.Queue.BULK).count() >= count, "the workers")


def measure_regrades(
    installation: BenchmarkInstallation, instructor: InstructorClient, exam: Quiz, drill: Quiz
) -> Iterator[TableRow]:
    setup = installation.setup
    exam_result = measure_regrade(installation, instructor, exam, points=5)
    name = f"Regrade {exam.attempts.count():,} attempts of the exam, answers/s"
    yield exam_result.to_row(
        name, check_minimum(f"{name} ({setup})", exam_result.answers / exam_result.seconds, 30_000)
    )
    one_worker_result = measure_regrade(installation, instructor, drill, points=6)
    name = f"Regrade {drill.attempts.count():,} attempts of one six-part problem, s"
    yield one_worker_result.to_row(name, check_maximum(f"{name} ({setup})", one_worker_result.seconds, 20))
    if installation.redis:
        installation.site.start_process("second worker", "worker", "--queue", "bulk")
        wait_for_workers(2)
        two_worker_result = measure_regrade(installation, instructor, drill, points=12)
        name = "The same on two workers, times as fast"
        yield two_worker_result.to_row(
            name, check_minimum(name, one_worker_result.seconds / two_worker_result.seconds, 1.2, digits=2)
        )


def measure_regrade(
    installation: BenchmarkInstallation, instructor: InstructorClient, quiz: Quiz, points: int
) -> RegradeMeasurement:
    """Measure previewing a regrade of `quiz` to `points`, with its score comparison, and applying it."""
    memory = [installation.get_memory_mib()]
    cpu, start_time = installation.get_cpu_seconds(), time.perf_counter()

    def is_done() -> bool:
        # Sample memory only once per second, since sampling competes with the regrade for CPU.
        if time.perf_counter() - start_time > len(memory):
            memory.append(installation.get_memory_mib())
        return is_finished(planned_regrade)

    planned_regrade = instructor.preview_regrade(quiz, points)
    wait_until(is_done, "the preview", 600)
    instructor.apply_regrade(planned_regrade)
    wait_until(is_done, "the regrade")
    seconds, cpu = time.perf_counter() - start_time, installation.get_cpu_seconds() - cpu
    attempts = quiz.attempts.count()
    assert (
        Grade.objects.current().filter(attempt__quiz=quiz, edition=planned_regrade.edition).count()
        == attempts
    )
    parts = sum(len(get_marking_problem(entry).parts) for entry in list_quiz_entries(quiz.pk))
    return RegradeMeasurement(
        seconds, cpu, attempts * parts, max(*memory, installation.get_memory_mib()) - memory[0]
    )


def measure_exports(
    installation: BenchmarkInstallation, instructor: InstructorClient, exam: Quiz
) -> Iterator[TableRow]:
    """Measure CSV and XLSX exports. Drop students with no attempt at `exam`, so that every row has marks."""
    exam.course.enrollments.filter(role="student").exclude(attempts__quiz=exam).update(dropped=True)
    count = exam.attempts.count()
    for extension in ("csv", "xlsx"):
        memory, timings = installation.get_memory_mib(), []
        for _ in range(EXPORT_COUNT):
            cpu, start_time = installation.get_cpu_seconds(), time.perf_counter()
            file = instructor.get("export_grades", exam.course_id, quiz=exam.pk, format=extension).content
            timings.append((time.perf_counter() - start_time, installation.get_cpu_seconds() - cpu))
        assert file.count(b"\n") == count + 1 if extension == "csv" else file.startswith(b"PK")
        seconds, cpu = sorted(timings)[EXPORT_COUNT // 2]
        name = f"Export {count:,} students with each part's mark as {extension.upper()}, students/s"
        rate = count / seconds
        formatted_value = (
            check_minimum(f"{name} ({installation.setup})", rate, 20_000)
            if extension == "csv"
            else f"{rate:,.0f}"
        )
        yield [name, formatted_value, f"{seconds:.2f}", f"{cpu:.2f}", installation.get_memory_mib() - memory]


def measure_roster_import(installation: BenchmarkInstallation) -> TableRow:
    enrollment = data.create_instructor()
    instructor = InstructorClient(installation.site.url, enrollment)
    lines = [
        ",".join([*data.generate_name(), f"r{row}@example.edu", f"{30_000_000 + row}", f"Lab {row // 40}"])
        for row in range(ROSTER_ROWS)
    ]
    file = "\n".join(["First name,Last name,Email,Student ID,Section", *lines]).encode()
    memory, cpu, start_time = (
        installation.get_memory_mib(),
        installation.get_cpu_seconds(),
        time.perf_counter(),
    )
    preview = instructor.post(
        "import_roster", enrollment.course_id, expected_status=200, files={"file": ("class.csv", file)}
    )
    fields = re.findall(r'name="(sheet|line)" value="([^"]+)"', preview.text)
    instructor.post("confirm_roster", enrollment.course_id, data=fields)
    seconds, cpu = time.perf_counter() - start_time, installation.get_cpu_seconds() - cpu
    assert enrollment.course.enrollments.count() == ROSTER_ROWS + 1
    name = f"Preview and import a roster of {ROSTER_ROWS:,}, s"
    return [
        name,
        check_maximum(f"{name} ({installation.setup})", seconds, 5),
        seconds,
        cpu,
        installation.get_memory_mib() - memory,
    ]
