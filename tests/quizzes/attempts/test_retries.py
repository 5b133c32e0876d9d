import random
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest
from django.urls import reverse

from quizzes.assignments.services.quizzes import set_accommodation, update_quiz
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.attempts.services.proctoring import reopen_attempt
from quizzes.attempts.services.retries import start_retry
from quizzes.enrollments.services.merging import merge_enrollments
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.retry_offers import iter_retryable_attempts
from quizzes.gradebook.queries.scores import compute_effective_score, compute_effective_scores
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import Attempt, Enrollment, Grade, Quiz
from quizzes.regrades.services import marking_rules, regrades
from tests.attempt_helpers import add_to_now, submit_attempt_form
from tests.factories import RANDOM, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz, run_jobs
from tests.homework_helpers import complete_attempt, complete_retry, submit_with_correct_counts
from tests.quizzes.api.support import TokenApiClient
from tests.quizzes.attempts.test_visibility import PARTLY_FIXED, get_worked_page
from tests.quizzes.gradebook.support import WITH_TEXT

HINTED = RANDOM | {"parts": [{"name": "slope", "hints": ["Start from the means.", "Divide."]}, "intercept"]}


@pytest.fixture
def homework(instructor):
    return make_quiz(instructor, [RANDOM, RANDOM], retries=2, retry_cost=10)


def get_points(quiz, student):
    return compute_effective_score(Quiz.objects.get(pk=quiz.pk), student).points


def post_retry(client, attempt, position=1, retry_count=0, **fields):
    url = reverse("retry_problem", args=[attempt.pk, position])
    return client.post(url, {"retries": retry_count, **fields}, follow=True)


def apply_regrade(instructor, quiz, **changes):
    rules = marking_rules.get_current_rules(quiz.pk)
    for name, value in changes.items():
        rules[name][str(quiz.slots.first().pk)] = value
    regrade = regrades.create_regrade(instructor, quiz, rules, apply=True)
    run_jobs()
    regrade.refresh_from_db()
    return regrade


def test_retry_has_one_problem_on_new_data_and_best_result_counts(homework, student):
    attempt = complete_attempt(homework, student, 4, 1)
    retry = complete_retry(attempt, 2, 3)
    assert (retry.items.get().position, retry.number, retry.retry_number) == (2, 1, 1)
    assert retry.items.get().variant["data"] != attempt.items.get(position=2).variant["data"]
    assert get_points(homework, student) == Decimal("6.7")

    complete_retry(attempt, 2, 0)

    assert get_points(homework, student) == Decimal("6.7")
    with pytest.raises(BusinessRuleError, match="used all your retries"):
        start_retry(attempt.items.get(position=2))


def test_retries_do_not_consume_attempts(instructor, student):
    quiz = make_quiz(instructor, [RANDOM], retries=2, max_attempts=2)
    complete_retry(complete_attempt(quiz, student, 0), 1, 1)
    assert complete_attempt(quiz, student, 0).number == 2
    with pytest.raises(BusinessRuleError, match="used all your attempts"):
        start_attempt(quiz, student)


def test_repeated_or_stale_retry_button_starts_one_retry(student_client, homework, student):
    attempt = complete_attempt(homework, student, 0, 0)
    first, second = (post_retry(student_client, attempt).context["attempt"] for _ in range(2))
    assert first == second
    assert "Finish the work" in post_retry(student_client, attempt, 2).text
    submit_with_correct_counts(first, 1)
    assert post_retry(student_client, attempt).context["attempt"] == first
    assert post_retry(student_client, attempt, retry_count=1).context["attempt"].retry_cost == 20


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        (RANDOM, {"retries": 0}, "cannot be retried"),
        (RANDOM, {"kind": "exam"}, "cannot be retried"),
        (RANDOM, {"marks_release": "withheld"}, "once you can see its marks"),
        (RANDOM, {"solutions_released": True}, "retries have ended"),
        (RANDOM, {"closes_at": add_to_now(days=-1)}, "has closed"),
        (RANDOM, {"access_code": "sesame"}, "not the access code"),
        (TEXTBOOK, {}, "the same every time"),
        (WITH_TEXT, {}, "Staff mark this problem"),
    ],
)
def test_retry_is_refused_with_reason(student_client, instructor, student, spec, settings, message):
    quiz = make_quiz(instructor, [spec], retries=1)
    attempt = create_graded_attempt(quiz, student, {})
    Quiz.objects.update(**settings)
    assert message in post_retry(student_client, attempt).text
    assert Attempt.objects.count() == 1


def test_late_retry_is_penalized_alone_until_extension(homework, instructor, student):
    attempt = complete_attempt(homework, student, 4, 1)
    Attempt.objects.update(submitted_at=add_to_now(days=-3))
    update_quiz(instructor, homework, due_at=add_to_now(hours=-30), late_penalty=25)
    complete_retry(Attempt.objects.get(pk=attempt.pk), 2, 4)
    assert get_points(homework, student) == Decimal("5.8")  # 4 + 4 × 0.9 × 0.5
    set_accommodation(instructor, homework, student, due_at=add_to_now(days=1))
    assert get_points(homework, student) == Decimal("7.6")


def test_score_follows_staff_marks_regrades_and_reopening(homework, instructor, student):
    attempt = complete_attempt(homework, student, 2, 1)
    retry = complete_retry(attempt, 1, 3)
    override_part(instructor, attempt.items.get(position=1), "sse", Decimal(1))
    assert get_points(homework, student) == 4  # the first try's 3 beats the retry's 2.7
    override_part(instructor, retry.items.get(), "r_squared", Decimal(1))
    assert get_points(homework, student) == Decimal("4.6")

    regrade = apply_regrade(instructor, homework, points="8.00")
    assert get_points(homework, student) == Decimal("8.2")
    regrades.undo_regrade(instructor, regrade)
    run_jobs()
    assert get_points(homework, student) == Decimal("4.6")
    for treatment, expected in ("dropped", 1), ("credited", 5):
        apply_regrade(instructor, homework, treatments=treatment)
        assert get_points(homework, student) == expected

    reopen_attempt(instructor, attempt, 10)
    assert compute_effective_score(homework, student)[:2] == ("in_progress", None)


def test_cached_first_result_is_ignored_after_reopening_and_optional(homework, instructor, student):
    attempt = complete_attempt(homework, student, 1, 0)
    assert complete_retry(attempt, 1, 3).grades.get().original_hundredths == 100
    reopen_attempt(instructor, attempt, 10)
    submit_with_correct_counts(Attempt.objects.get(pk=attempt.pk), 2, 0)
    assert get_points(homework, student) == Decimal("2.7")
    Attempt.objects.update(reopened_until=None)
    Grade.objects.update(original_hundredths=None)
    assert get_points(homework, student) == Decimal("2.7")


def test_merged_enrollment_keeps_retry_with_its_attempt(homework, instructor, student, classmate):
    complete_attempt(homework, student, 1, 0)
    complete_retry(complete_attempt(homework, classmate, 1, 0), 1, 3)
    Enrollment.objects.filter(pk=student.pk).update(self_declared=True)
    Enrollment.objects.filter(pk=classmate.pk).update(user=None)
    merge_enrollments(instructor, [(student, classmate)])
    assert get_points(homework, student) == Decimal("2.7")


def round_points(value):
    return Decimal(value).quantize(Decimal("0.01"), ROUND_HALF_UP)


def simulate_student(quiz, student, rng):
    """Submit random attempts and retries, and return each attempt's expected points."""

    def delay_submission(attempt):
        days_late = rng.randrange(3)
        Attempt.objects.filter(pk=attempt.pk).update(submitted_at=quiz.due_at + timedelta(days=days_late))
        return 1 - Decimal(days_late * quiz.late_penalty) / 100

    totals = []
    for _ in range(rng.randint(1, 2)):
        counts = [rng.randrange(5), rng.randrange(5)]
        attempt = complete_attempt(quiz, student, *counts)
        kept = delay_submission(attempt)
        total = round_points(sum(counts) * kept)
        for position, count in enumerate(counts, 1):
            results = [round_points(count * kept)]
            for index in range(rng.randrange(3) if quiz.counted != "first" or not totals else 0):
                retry_count = rng.randrange(5)
                retry_kept = delay_submission(complete_retry(attempt, position, retry_count))
                cost = Decimal(quiz.retry_cost * (index + 1)) / 100
                results.append(round_points(retry_count * (1 - cost) * retry_kept))
            total += max(results) - results[0]
        totals.append(total)
    return totals


def test_class_scores_match_independent_calculation(instructor, course):
    rules = {
        "best": max,
        "first": lambda totals: totals[0],
        "latest": lambda totals: totals[-1],
        "average": lambda totals: round_points(sum(totals) / len(totals)),
    }
    settings = {"retries": 2, "retry_cost": 15, "late_penalty": 7, "max_attempts": 2}
    quizzes = [
        make_quiz(instructor, [RANDOM] * 2, counted=rule, due_at=add_to_now(days=9), **settings)
        for rule in rules
    ]
    rng, students = random.Random(0), [enroll_user(course) for _ in range(4)]
    expected = {
        (student.pk, quiz.pk): rules[quiz.counted](simulate_student(quiz, student, rng))
        for student in students
        for quiz in quizzes
    }
    scores = compute_effective_scores(quizzes, Enrollment.objects.all())
    assert {key: score.points for key, score in scores.items()} == expected


def test_rest_exports_and_insight_describe_retries(client_for, homework, instructor, student):
    complete_retry(complete_attempt(homework, student, 4, 1), 2, 3)
    api = TokenApiClient(instructor)
    [grade] = api.list_results(f"courses/{homework.course_id}/grades/")
    assert (grade["points"], grade["attempts"]) == (6.7, 1)
    fields = "number", "retry_number", "points", "max_points", "retry_gain"
    attempts = api.list_results(f"courses/{homework.course_id}/attempts/")
    assert [[row[name] for name in fields] for row in attempts] == [[1, 0, 5, 8, None], [1, 1, 2.7, 4, 1.7]]
    rows = api.get_csv_rows(f"quizzes/{homework.pk}/marks/export/")
    assert [(row["Retry"], row["Points added by the retry"]) for row in rows] == [("", ""), ("1", "1.70")]
    page = client_for(instructor).get(reverse("quiz_insight", args=[homework.pk]))
    assert page.context["insight"].students == 1


def test_fixed_key_is_withheld_until_last_retry_is_submitted(student_client, instructor, student):
    quiz = make_quiz(instructor, [PARTLY_FIXED], retries=1)
    attempt = create_graded_attempt(quiz, student, {"critical": "1"})
    assert "7.39" not in get_worked_page(student_client, attempt)
    retry = start_retry(attempt.items.get())
    Quiz.objects.update(solutions_released=True)
    assert "7.39" not in get_worked_page(student_client, attempt)
    Quiz.objects.update(solutions_released=False)

    submit_with_correct_counts(retry, 0)

    assert "7.39" in get_worked_page(student_client, attempt)


def test_fixed_key_that_student_found_is_not_withheld(student_client, instructor, student):
    attempt = complete_attempt(make_quiz(instructor, [PARTLY_FIXED], retries=1), student, 1)
    assert not student_client.get(attempt.get_absolute_url()).context["is_withholding"]


def test_retryable_attempts_list_only_problems_that_can_gain(homework, student):
    attempt = complete_attempt(homework, student, 4, 1)
    [(listed, [offer])] = iter_retryable_attempts(student)
    assert (listed, offer.item.position, offer.max_points) == (attempt, 2, Decimal("3.6"))
    complete_retry(attempt, 2, 4)
    assert not list(iter_retryable_attempts(student))


def test_hint_is_hidden_until_opened_and_charged_once(student_client, instructor, student):
    quiz = make_quiz(instructor, [HINTED], hints=True, hint_cost=25)
    attempt = start_attempt(quiz, student)
    assert "Start from the means." not in student_client.get(attempt.get_absolute_url()).text
    for value in ("1:0:25:slope", "1:0:25:slope", "1:1:5:slope", "1:2:25:slope", "1:0:25:nothing"):
        page = submit_attempt_form(student_client, attempt, "hint", {}, value=value).text
    assert "Start from the means." in page and "Divide." not in page

    update_quiz(instructor, quiz, hint_cost=50)
    submit_with_correct_counts(attempt, 2)

    assert get_points(quiz, student) == Decimal("3.5")
    assert "Hints took 25% off" in student_client.get(attempt.get_absolute_url()).text
    apply_regrade(instructor, quiz, points="8.00")
    assert get_points(quiz, student) == 7


def test_checks_and_hints_pause_during_exam_on_same_problem(student_client, instructor, student):
    attempt = start_attempt(make_quiz(instructor, [HINTED], checks=3, hints=True), student)
    page = submit_attempt_form(student_client, attempt, "check", {"1.slope": "1234"}, value=1)
    assert "Incorrect" in page.text
    exam = start_attempt(make_quiz(instructor, [HINTED], kind="exam"), student)

    assert "Incorrect" not in student_client.get(attempt.get_absolute_url()).text
    page = submit_attempt_form(student_client, attempt, "check", {"1.slope": "5678"}, revision=1, value=1)
    assert "paused" in page.text and "5678" in page.text and "Start from the means." not in page.text
    assert attempt.items.get().checks_used == 1

    submit_with_correct_counts(exam, 0)
    assert 'name="check"' in student_client.get(attempt.get_absolute_url()).text
