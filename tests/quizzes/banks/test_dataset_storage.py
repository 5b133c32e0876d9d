"""Variants that refer to a stored data set, from the start of an attempt to regrades and exports."""

import csv
from urllib.parse import urlencode

import numpy as np
import orjson
import pytest
from django.db.models import TextField
from django.db.models.functions import Cast

from engine.evaluation.dataset_rows import inline_data
from quizzes import tasks
from quizzes.accounts.queries.personal_data import export_person, find_person
from quizzes.assignments.services.slots import add_problems
from quizzes.attempts.queries import item_batches
from quizzes.attempts.services import grading
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.attempts.services.proctoring import reissue_items
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt, AttemptItem, Dataset, Grade, Problem, ProblemVersion
from quizzes.models.datasets import load_dataset
from quizzes.regrades.services import regrades
from quizzes.regrades.services.marking_rules import get_current_rules
from tests.factories import create_graded_attempt, enroll_user, make_quiz, make_version, run_jobs

ROW_COUNT = 400
rng = np.random.default_rng(0)
AREAS = rng.integers(40, 200, ROW_COUNT).tolist()
PRICES = (3 * np.array(AREAS) + rng.normal(0, 40, ROW_COUNT)).round(1).tolist()
HOUSES = {
    "title": "House prices",
    "family": "simple-regression",
    "data": {"district": ["north", "south"] * (ROW_COUNT // 2), "Floor area": AREAS, "Price": PRICES},
    "response": "Price",
    "sample": 100,
    "parts": ["slope"],
}


@pytest.fixture(autouse=True)
def clear_dataset_cache():
    load_dataset.cache_clear()


@pytest.fixture
def quiz(instructor):
    return make_quiz(instructor, [HOUSES])


def read_stored_variant(attempt):
    return attempt.items.values_list(Cast("variant", TextField()), flat=True).get()


def download_rows(client, attempt):
    content = client.get(f"{attempt.get_absolute_url()}problems/1/data/").getvalue()
    header, *rows = csv.reader(content.decode("utf-8-sig").splitlines())
    return header, [tuple(map(float, row)) for row in rows]


def submit_slope(attempt, rows):
    submit_attempt(attempt, {"1.slope": f"{np.polyfit(*zip(*rows, strict=True), 1)[0]:.6f}"})
    run_jobs()


def get_points(attempt):
    return Grade.objects.current().get(attempt=attempt).points


def test_dataset_is_stored_once_for_all_variants_and_problems(instructor, quiz, student, classmate):
    other_quiz = make_quiz(instructor, [HOUSES | {"title": "Again", "sample": None}])
    attempts = [
        start_attempt(each, enrollment) for each in (quiz, other_quiz) for enrollment in (student, classmate)
    ]

    assert Dataset.objects.get().columns == HOUSES["data"]
    assert max(len(read_stored_variant(attempt)) for attempt in attempts) < 400
    assert [len(attempt.items.get().variant["data"]["x"]) for attempt in attempts] == [100, 100, 400, 400]


def test_downloaded_sample_has_author_names_and_is_the_data_that_is_marked(quiz, student, client_for):
    attempt, client = start_attempt(quiz, student), client_for(student)

    header, rows = download_rows(client, attempt)
    assert header == ["Floor area", "Price"]
    assert len(rows) == 100
    assert set(rows) <= set(zip(AREAS, PRICES, strict=True))
    assert "Floor area" in client.get(attempt.get_absolute_url()).text
    submit_slope(attempt, rows)
    assert get_points(attempt) == 4


def test_regrade_with_corrected_data_marks_the_rows_that_were_shown(instructor, quiz, student, client_for):
    attempt = start_attempt(quiz, student)
    submit_slope(attempt, download_rows(client_for(student), attempt)[1])
    corrected = HOUSES | {"data": HOUSES["data"] | {"Price": [10 * price for price in PRICES]}}
    version = ProblemVersion.objects.create(problem=Problem.objects.get(), number=2, spec=corrected)
    rules = get_current_rules(quiz.pk)
    rules["versions"] = dict.fromkeys(rules["versions"], version.pk)

    regrades.create_regrade(instructor, quiz, rules, apply=True)
    run_jobs()

    assert Grade.objects.current().get(attempt=attempt).edition == 1
    assert get_points(attempt) == 4


def test_variant_stored_with_inline_data_is_downloaded_and_marked(quiz, student, client_for):
    attempt = start_attempt(quiz, student)
    attempt.items.update(variant=inline_data(attempt.items.get().variant))
    Dataset.objects.all().delete()
    load_dataset.cache_clear()

    assert len(orjson.loads(read_stored_variant(attempt))["data"]["y"]) == 100
    submit_slope(attempt, download_rows(client_for(student), attempt)[1])
    assert get_points(attempt) == 4


def test_personal_export_has_values_of_current_and_replaced_variants(instructor, quiz, student):
    attempt = start_attempt(quiz, student)
    first_data = dict(attempt.items.get().variant["data"])
    reissue_items(instructor, attempt.items.all())

    [item] = orjson.loads(orjson.dumps(export_person(find_person(student.username))["quizzes.Item"]))
    assert item["replaced"][0]["variant"]["data"] == first_data
    assert item["variant"]["data"] == dict(attempt.items.get().variant["data"]) != first_data


def test_dataset_is_deleted_only_after_its_problem_version(quiz, student):
    start_attempt(quiz, student)
    tasks.delete_expired_data()
    assert Dataset.objects.count() == 1
    Attempt.objects.all().delete()
    quiz.delete()
    Problem.objects.all().delete()
    tasks.delete_expired_data()
    assert not Dataset.objects.exists()


def test_item_batches_respect_byte_limit_and_give_same_marks(instructor, monkeypatch):
    quiz = make_quiz(instructor, [HOUSES, HOUSES])
    attempts = [
        create_graded_attempt(quiz, enroll_user(quiz.course), slip_rate=0.5, seed=seed) for seed in range(4)
    ]
    revisions = {attempt.pk: attempt.revision for attempt in attempts}
    expected = grading.mark_attempts(revisions, grading.list_quiz_entries(quiz.pk))

    monkeypatch.setattr(item_batches, "MAX_BATCH_BYTES", 800)

    sizes = [len(batch.attempt_ids) for batch in item_batches.read_item_batches(AttemptItem.objects.all())]
    assert sum(sizes) == 8
    assert max(sizes) < 4
    assert grading.mark_attempts(revisions, grading.list_quiz_entries(quiz.pk)) == expected


def build_residual_table_spec():
    x = np.arange(5000)
    y = 2 * x + np.random.default_rng(0).normal(0, 900, len(x)).round()
    spec = {"title": "Residuals", "family": "simple-regression", "parts": ["residual_table"]}
    return spec | {"data": {"x": x.tolist(), "y": y.tolist()}}


def test_residual_table_of_largest_dataset_can_be_submitted(instructor, student, client_for):
    spec = build_residual_table_spec()
    attempt = start_attempt(make_quiz(instructor, [spec]), student)
    x, y = map(np.array, spec["data"].values())
    fitted = np.polyval(np.polyfit(x, y, 1), x)
    cells = [f"{value:.12f}" for value in np.column_stack([fitted, y - fitted, (y - fitted) ** 2]).flat]

    form = {"revision": 0, "hand_in": "", "1.residual_table": cells}
    client_for(student).post(
        attempt.get_absolute_url(), urlencode(form, doseq=True), "application/x-www-form-urlencoded"
    )
    run_jobs()

    assert get_points(attempt) == 4


def test_quiz_rejects_more_table_cells_than_submission_limit(instructor):
    quiz = make_quiz(instructor, [], published=False)
    problem = make_version(instructor.user, build_residual_table_spec() | {"sample": [100, 4000]}).problem
    add_problems(instructor, quiz, [problem, problem])
    with pytest.raises(BusinessRuleError, match="36,000 table cells"):
        add_problems(instructor, quiz, [problem])
    assert quiz.slots.count() == 2
