"""Benchmark a paper exam from its PDF to the gradebook, and compare its marks with those of a browser."""

import re
import time
from argparse import Namespace
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks import data
from benchmarks.bulk import TableRow, wait_for_workers
from benchmarks.installation import SETUPS, BenchmarkInstallation, create_installation
from benchmarks.instructor import InstructorClient
from benchmarks.report import check_maximum, print_table
from engine.api import Answers
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.banks.queries.compiled_problems import get_marking_problem
from quizzes.gradebook.queries.marks import get_attempt_marks
from quizzes.models import Attempt, Job, Quiz
from quizzes.paper_exams.queries import load_sheet_layouts
from tests import factories
from tests.processes.servers import wait_until
from tests.quizzes.paper_exams import scan_simulator as simulator
from tests.quizzes.paper_exams.scanned_exam import PrintedPapers, convert_to_block_values

STUDENT_COUNT = 600
MAX_SCANNED_PAGES = 600
FLAW_RATE = 0.02  # of blocks

rng = np.random.default_rng(0)


def run_benchmark(setup: str, options: Namespace) -> None:
    with create_installation(setup) as installation:
        enrollment = data.create_instructor()
        data.add_students(enrollment.course, options.students or STUDENT_COUNT)
        quiz = factories.make_quiz(enrollment, data.EXAM, max_attempts=None)
        installation.start_site()
        wait_for_workers(1)
        instructor = InstructorClient(installation.site.url, enrollment)
        instructor.post("make_papers", quiz.pk)
        wait_for_jobs()
        name = f"{quiz.papers.count()} papers as a PDF"
        rows = [measure_jobs(installation, name, lambda: instructor.post("print_papers", quiz.pk))]
        printed = PrintedPapers(instructor.get("printout_pdf", quiz.pk, quiz.printouts.get().pk).content)
        answers, pages = fill_papers(quiz, printed)
        upload = {"scans": ("scans.pdf", simulator.build_pdf(pages))}
        name = f"{len(pages)} scanned pages, {len(upload['scans'][1]) / 2**20:.0f} MB"
        rows.append(measure_jobs(installation, name, lambda: instructor.post("scans", quiz.pk, files=upload)))
        reviewed_count = sum(review_paper(instructor, paper, answers[paper]) for paper in answers)
        typed = [type_answers(installation, paper, answers[paper]) for paper in answers]
        wait_for_jobs()
        different_count = sum(
            list_marks(paper) != list_marks(twin) for paper, twin in zip(answers, typed, strict=True)
        )
        name = f"Of {len(answers)} papers ({reviewed_count} doubts), marked unlike typed answers"
        rows.append([name, check_maximum(name, different_count, 0, digits=0), "", ""])
    print_table(
        f"Paper exam: {SETUPS[setup]}", ["Work", "Seconds", "CPU, s", "Peak memory gained, MiB"], rows
    )


def has_active_jobs() -> bool:
    assert not (errors := list(Job.objects.filter(state="failed").values_list("error"))), errors
    return Job.objects.filter(state__in=Job.ACTIVE).exists()


def wait_for_jobs() -> None:
    wait_until(lambda: not has_active_jobs(), "the jobs", 900)


def measure_jobs(installation: BenchmarkInstallation, name: str, request: Callable[[], object]) -> TableRow:
    """Measure `request` and the jobs that it starts."""
    memory, cpu, start_time = (
        [installation.get_memory_mib()],
        installation.get_cpu_seconds(),
        time.perf_counter(),
    )
    request()
    while has_active_jobs():
        # Sampled once per second, since sampling competes with the jobs for CPU.
        if time.perf_counter() - start_time > len(memory):
            memory.append(installation.get_memory_mib())
        time.sleep(0.2)
    return [
        name,
        check_maximum(f"{name}, s", time.perf_counter() - start_time, 60),
        installation.get_cpu_seconds() - cpu,
        check_maximum(f"{name}, MiB", max(memory) - memory[0], 500, digits=0),
    ]


def fill_papers(quiz: Quiz, printed: PrintedPapers) -> tuple[dict[Attempt, dict[int, Answers]], list[bytes]]:
    """Return simulated answers by paper and position, and the scans of their answer sheets, shuffled."""
    answers, pages = {}, []
    for paper in quiz.papers.select_related("enrollment"):
        layout = load_sheet_layouts([paper.pk])[paper.pk]
        labels = {block.page for block in layout}
        if len(pages) + len(labels) > MAX_SCANNED_PAGES:
            break
        answers[paper] = {
            item.position: get_marking_problem(item.entry).simulate_answers(
                [item.variant], rng, data.ERROR_RATE
            )[0]
            for item in paper.items.select_related("entry")
        }
        values, flaws = convert_to_block_values(paper, answers[paper]), {}
        for block in layout:
            if block.kind == "number" and len(values[block.name].lstrip("-")) > block.size:
                values[block.name], flaws[block.name] = values[block.name][: block.size], "unbubbled"
            elif rng.random() < FLAW_RATE:
                flaws[block.name] = str(rng.choice(simulator.FLAWS))
        pages += (printed.scan_sheet(paper, values, label, flaws) for label in labels)
    return answers, [pages[index] for index in rng.permutation(len(pages))]


def review_paper(instructor: InstructorClient, paper: Attempt, answers: dict[int, Answers]) -> int:
    """Type the true value of each doubtful block of `paper` on its review page. Return their count."""
    if not Attempt.objects.get(pk=paper.pk).is_printed:
        return 0
    page = instructor.get("review_scanned_paper", paper.quiz_id, paper.pk).text
    values = convert_to_block_values(paper, answers)
    form = {
        name: values[name]
        if isinstance(values[name], str)
        else "".join(chr(65 + index) for index in values[name])
        for name in re.findall(r'name="([^"]+)" value="" maxlength', page)
    }
    [revision] = re.findall(r'name="revision" value="(.*?)"', page)
    fields = {name: text or "-" for name, text in form.items()} | {"revision": revision}
    instructor.post("review_scanned_paper", paper.quiz_id, paper.pk, data=fields)
    return len(form)


def type_answers(installation: BenchmarkInstallation, paper: Attempt, answers: dict[int, Answers]) -> Attempt:
    """Submit `answers` through the quiz page's form, in an attempt that has the variants of `paper`."""
    attempt = start_attempt(paper.quiz, paper.enrollment)
    for item in paper.items.all():
        attempt.items.filter(position=item.position).update(entry=item.entry_id, variant=item.variant)
    form = {
        build_field_name(position, part): answer
        for position, item_answers in answers.items()
        for part, answer in item_answers.items()
    }
    student = InstructorClient(installation.site.url, paper.enrollment)
    student.post("attempt", attempt.pk, data=form | {"revision": 0, "hand_in": ""})
    return attempt


def list_marks(attempt: Attempt) -> Sequence[tuple[object, ...]]:
    attempt = Attempt.objects.get(pk=attempt.pk)
    assert attempt.state == Attempt.State.GRADED, f"attempt {attempt.pk} is {attempt.state}"
    marks = get_attempt_marks(attempt, list(attempt.items.order_by("position")))
    assert marks, f"attempt {attempt.pk} has no marks"
    return [(mark.points, mark.verdict, mark.mistake) for parts in marks.values() for mark in parts.values()]
