"""Give the sample course a project that is half marked with rubrics, and another that is open."""

from collections.abc import Sequence

import orjson
from django.core.files.base import ContentFile

from engine.api import Variant
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.grading import grade_submitted
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.gradebook.queries.hundredths import from_hundredths
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import AttemptItem, Enrollment, Quiz, Rubric, SlotProblem, StoredFile
from quizzes.operations.demo.simulation import DAY, HOUR, TermSimulator
from quizzes.rubrics.queries.rubrics import RubricItem, apply_rubric, get_rubric
from quizzes.rubrics.services.markers import divide_answers, set_anonymity
from quizzes.rubrics.services.rubrics import save_rubric
from quizzes.uploads.queries import find_upload_limits
from quizzes.uploads.services import add_upload

SLUG = "analyse-and-report"
# Each step of an analysis: its rubric item, its points, and its code in R and in Python.
ANALYSIS_STEPS = [
    ("Plots the data before fitting", 1, "plot(x, y)", "plt.scatter(x, y)"),
    (
        "Fits the line, with the right response",
        2,
        "fit <- lm(y ~ x)\nsummary(fit)",
        "fit = sm.OLS(y, sm.add_constant(x)).fit()\nfit.summary()",
    ),
    (
        "Plots the residuals against the fitted values",
        1,
        "plot(fitted(fit), resid(fit))\nabline(h = 0)",
        "plt.scatter(fit.fittedvalues, fit.resid)",
    ),
]
# Each sentence of a conclusion, and the deduction for leaving it out.
CONCLUSION_STEPS = [
    (
        "Does not give the size of the slope",
        2,
        "One more unit goes with a change of about {slope:.3g}, on average.",
    ),
    ("Does not say how well the line fits", 1, "The line accounts for {r_squared:.0%} of the variation."),
    ("Names no limit of the analysis", 1, "These data are observed, so they cannot show a cause."),
]
R_PREAMBLE = '# Project 1\ndata <- read.csv("problem-1-data.csv")\nx <- data[[1]]\ny <- data[[2]]'
PYTHON_PREAMBLE = (
    "import matplotlib.pyplot as plt\nimport pandas as pd\nimport statsmodels.api as sm\n\n"
    'data = pd.read_csv("problem-1-data.csv")\nx, y = data.iloc[:, 0], data.iloc[:, 1]'
)


def add_projects(term: TermSimulator) -> None:
    instructor, due_at = term.instructor, term.next_due - 8 * DAY
    quiz = term.make_quiz("Project 1: your own analysis", Quiz.Kind.HOMEWORK, [SLUG])
    term.publish_quiz(quiz)
    entry = SlotProblem.objects.get(slot__quiz=quiz)
    # Whether each student's work has each analysis step, and each sentence of the conclusion.
    work = {
        student: (
            [term.rng.random() < 0.7, True, term.rng.random() < 0.6],
            (term.rng.random(3) < 0.7).tolist(),
        )
        for student in term.sample_students(0.75)[1:]
    }
    work = {term.students[0]: ([True, True, False], [True, True, False])} | work
    items = [_submit_project(quiz, student, *steps) for student, steps in work.items()]
    grade_submitted()
    for item in items:
        submitted_at = due_at - term.rng.uniform(1, 72) * HOUR
        term.set_attempt_timestamps(item.attempt, submitted_at)
        StoredFile.objects.filter(pk__in=item.uploads.values("file")).update(created_at=submitted_at)
    term.schedule_quiz(quiz, due_at - 14 * DAY, due_at=due_at, closes_at=due_at + DAY)

    analysis = _create_rubric(instructor, entry, "analysis", ANALYSIS_STEPS, is_deductive=False)
    conclusion = _create_rubric(instructor, entry, "conclusion", CONCLUSION_STEPS, is_deductive=True)
    for item, (steps, sentences) in list(zip(items, work.values(), strict=True))[: len(items) // 2 + 1]:
        _mark_item(term.assistant, item, analysis, steps)
        _mark_item(instructor, item, conclusion, [not is_present for is_present in sentences])
    set_anonymity(instructor, analysis, "Script or notebook", is_anonymous=True)
    divide_answers(instructor, analysis, "Script or notebook", [instructor.pk, term.assistant.pk])

    second = term.make_quiz("Project 2: a new data set", Quiz.Kind.HOMEWORK, [SLUG])
    term.schedule_quiz(second, term.next_due - 7 * DAY, due_at=term.next_due + 14 * DAY)


def _submit_project(quiz: Quiz, student: Enrollment, steps: list[bool], sentences: list[bool]) -> AttemptItem:
    attempt = start_attempt(quiz, student)
    item = attempt.items.select_related("entry__slot").get()
    limits = find_upload_limits(item.entry, "analysis")
    assert limits, f"problem {SLUG} has no upload part named analysis"
    add_upload(item, "analysis", limits, _build_analysis_file(student, steps), revision=0)
    answers = _build_typed_answers(item.variant, sentences)
    attempt.refresh_from_db()
    submit_attempt(attempt, {build_field_name(1, part): text for part, text in answers.items()})
    return item


def _build_analysis_file(student: Enrollment, steps: list[bool]) -> ContentFile:
    included = [step for step, is_present in zip(ANALYSIS_STEPS, steps, strict=True) if is_present]
    if student.pk % 3:
        script = "\n\n".join([R_PREAMBLE, *(r_code for _, _, r_code, _ in included)])
        return ContentFile(script.encode(), f"{student.family_name}-project1.R")
    cells: list[dict[str, object]] = [
        {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
        for source in [PYTHON_PREAMBLE, *(python_code for *_, python_code in included)]
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return ContentFile(orjson.dumps(notebook), f"{student.family_name}-project1.ipynb")


def _build_typed_answers(variant: Variant, sentences: list[bool]) -> dict[str, str]:
    key = variant["key"]
    texts = [text for (*_, text), is_present in zip(CONCLUSION_STEPS, sentences, strict=True) if is_present]
    conclusion = " ".join(["The two variables are related.", *texts]).format(**key)
    return {"slope": f"{key['slope']:.5g}", "r_squared": f"{key['r_squared']:.4f}", "conclusion": conclusion}


def _create_rubric(
    instructor: Enrollment, entry: SlotProblem, part: str, steps: Sequence[tuple], *, is_deductive: bool
) -> Rubric:
    rubric = get_rubric(entry, part)
    rubric.is_deductive = is_deductive
    rubric.items = [
        RubricItem(id=f"step{index}", description=description, hundredths=100 * points)
        for index, (description, points, *_) in enumerate(steps)
    ]
    save_rubric(instructor, rubric, part.title())
    return get_rubric(entry, part)


def _mark_item(marker: Enrollment, item: AttemptItem, rubric: Rubric, ticks: list[bool]) -> None:
    ids = [rubric_item["id"] for rubric_item, is_ticked in zip(rubric.items, ticks, strict=True) if is_ticked]
    applied = apply_rubric(rubric, ids)
    override_part(marker, item, rubric.part, from_hundredths(applied["total"]), applied_rubric=applied)
