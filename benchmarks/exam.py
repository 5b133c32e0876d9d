"""Exam load test: students start within a minute, saves every 20 s and submits within 30 s."""

import random
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks import data
from benchmarks.browsers import RequestStats, SimulatedStudent
from benchmarks.consistency import find_grade_count_errors, find_lost_answers
from benchmarks.exam_load import ExamLoadTest, StudentSchedule
from benchmarks.installation import SETUPS, create_installation
from benchmarks.report import check_maximum, compute_percentile_ms, print_table
from benchmarks.steps import wait_for_marking
from quizzes.assignments.services.quizzes import PRESETS
from quizzes.models import Quiz
from tests import factories

SIZES = {"embedded": 500, "postgres": 2000}
START_RANGE, END_RANGE = (0, 60), (80, 110)
SAVE_INTERVAL_SECONDS = 20
P95_TARGETS = {
    "cover": 1000,
    "start": 1000,
    "paper": 1000,
    "read": 300,
    "save": 300,
    "submit": 1000,
    "receipt": 1000,
}


def run_benchmark(setup: str, options: Namespace) -> None:
    size, request_stats = options.students or SIZES[setup], RequestStats()
    with create_installation(setup) as installation, ThreadPoolExecutor(1) as thread:
        instructor = data.create_instructor()
        quiz = factories.make_quiz(instructor, data.EXAM, kind=Quiz.Kind.EXAM, **PRESETS[Quiz.Kind.EXAM])
        enrollments = data.add_students(instructor.course, size)
        students = [
            SimulatedStudent(installation.site.url, request_stats, enrollment.username, cookies)
            for enrollment, cookies in zip(enrollments, data.create_session_cookies(enrollments), strict=True)
        ]
        schedules = {
            student: StudentSchedule(
                random.uniform(*START_RANGE), random.uniform(*END_RANGE), SAVE_INTERVAL_SECONDS
            )
            for student in students
        }
        installation.start_site()
        cpu, client_cpu, memory = installation.get_cpu_seconds(), time.process_time(), 0.0
        load_test = thread.submit(ExamLoadTest(quiz.pk, schedules).run_exam)
        while wait([load_test], timeout=2).not_done:
            memory = max(memory, installation.get_memory_mib())
        load_test.result()
        memory_by_process = ", ".join(
            f"{name} {installation.get_memory_mib(name):.0f}" for name in installation.site.processes
        )
        wait_for_marking()
        delay = time.monotonic() - max(student.submitted_at or 0 for student in students)
        cpu, client_cpu = installation.get_cpu_seconds() - cpu, time.process_time() - client_cpu
        lost, misgraded = find_lost_answers(quiz, students), find_grade_count_errors(quiz, students)

    title = f"Exam of {size:,} students: {SETUPS[setup]}"
    rows = [
        [
            step,
            f"{len(seconds):,}",
            compute_percentile_ms(seconds, 50),
            check_maximum(f"{title}: {step}", compute_percentile_ms(seconds, 95), target),
            compute_percentile_ms(seconds, 100),
        ]
        for step, target in P95_TARGETS.items()
        for seconds in [request_stats.seconds[step]]
    ]
    print_table(title, ["Request", "Count", "Median, ms", "p95, ms", "Slowest, ms"], rows)
    outcomes = [
        ("Failed requests", len(request_stats.failures), 0, 0),
        ("Lost answers", len(lost), 0, 0),
        ("Attempts not graded exactly once", len(misgraded), 0, 0),
        ("Last submit to last grade, s", delay, 30, 1),
        ("Peak memory of the product, MiB", memory, 600, 0),
    ]
    rows = [[name, check_maximum(f"{title}: {name}", *figures)] for name, *figures in outcomes]
    rows += [["Memory at the end, MiB", memory_by_process]]
    rows += [
        ["CPU for each student, ms", 1000 * cpu / size],
        ["CPU of the simulated browsers, s", client_cpu],
    ]
    print_table(f"{title}, outcome", ["Measure", "Figure"], rows)
    for error in [*request_stats.failures, *lost, *misgraded][:10]:
        print(error)
