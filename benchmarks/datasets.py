"""Benchmark worker memory and storage for a class on a data set of the maximum size."""

import re
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Sum
from django.db.models.functions import Length

from benchmarks import data
from benchmarks.installation import SETUPS, BenchmarkInstallation, create_installation
from benchmarks.instructor import is_finished
from benchmarks.report import check_maximum, print_table
from quizzes.analytics.services.analyses import refresh_copying_analysis
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Dataset, Grade, Job
from quizzes.regrades.services.regrades import create_regrade
from tests import factories
from tests.processes.servers import wait_until

STUDENT_COUNT = 500
ROW_COUNT, PREDICTOR_COUNT = 5000, 29
# Every student's data then differs, and is nearly as large as the whole.
SAMPLE_SIZE = 4500
MAX_WORKER_MIB, MAX_STORED_KB = 300, 5
TIMEOUT_SECONDS = 1200


def build_spec() -> dict[str, Any]:
    predictors = data.rng.normal(50, 10, (PREDICTOR_COUNT, ROW_COUNT)).round(2)
    response = data.rng.uniform(1, 3, PREDICTOR_COUNT) @ predictors + data.rng.normal(0, 80, ROW_COUNT)
    columns = {f"feature {index + 1}": column.tolist() for index, column in enumerate(predictors)}
    return {
        "title": "A large data set",
        "family": "multiple-regression",
        "data": columns | {"y": np.round(response, 2).tolist()},
        "sample": SAMPLE_SIZE,
    }


def run_benchmark(setup: str, options: Namespace) -> None:
    student_count = options.students or STUDENT_COUNT
    with create_installation(setup) as installation:
        instructor = data.create_instructor()
        quiz = factories.make_quiz(instructor, [build_spec()])
        attempts = [
            start_attempt(quiz, enrollment) for enrollment in data.add_students(quiz.course, student_count)
        ]
        answers = data.simulate_attempt_answers([attempt.pk for attempt in attempts])
        for attempt in attempts:
            submit_attempt(attempt, answers[attempt.pk])
        for name in ("worker", "scheduler") if installation.redis else ("worker",):
            installation.site.start_process(name, name)

        unmarked = quiz.attempts.filter(state=Attempt.State.SUBMITTED)
        rows = [measure_worker(installation, "Mark", lambda: not unmarked.exists())]
        assert quiz.attempts.filter(state=Attempt.State.GRADED).count() == student_count
        stored_kb = count_stored_bytes() / student_count / 1000
        regrade = create_regrade(instructor, quiz, apply=True)
        rows.append(measure_worker(installation, "Regrade", lambda: is_finished(regrade)))
        copying_job = Job.objects.filter(pk=refresh_copying_analysis(quiz).analysis.job_id)
        rows.append(
            measure_worker(installation, "Look for copying", copying_job.filter(state=Job.State.DONE).exists)
        )
    title = (
        f"{student_count} attempts on {ROW_COUNT:,} rows and {PREDICTOR_COUNT} predictors: {SETUPS[setup]}"
    )
    print_table(title, ["Work", "Worker's peak so far, MiB", "Worker's CPU, s"], rows)
    formatted_value = check_maximum(f"Stored for each attempt, kB ({setup})", stored_kb, MAX_STORED_KB)
    print(f"\nStored for each attempt, with its share of the data set, kB: {formatted_value}")


def measure_worker(
    installation: BenchmarkInstallation, name: str, is_done: Callable[[], bool]
) -> list[object]:
    worker = installation.list_processes("worker")[0]
    cpu_before = sum(worker.cpu_times()[:2])
    wait_until(is_done, name, TIMEOUT_SECONDS)
    # The kernel's high-water mark, since sampling would miss short peaks.
    [peak_kib] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())
    formatted_value = check_maximum(
        f"{name}, worker's MiB ({installation.setup})", int(peak_kib) / 1024, MAX_WORKER_MIB
    )
    return [name, formatted_value, sum(worker.cpu_times()[:2]) - cpu_before]


def count_stored_bytes() -> int:
    """Return the length of the JSON that attempts added to the database."""
    columns = {
        AttemptItem: ["variant", "answers"],
        AnswerRevision: ["changes"],
        Grade: ["marks", "remarks"],
        Dataset: ["columns"],
    }
    return sum(
        model._base_manager.aggregate(total=Sum(Length(name)))["total"]
        for model, names in columns.items()
        for name in names
    )
