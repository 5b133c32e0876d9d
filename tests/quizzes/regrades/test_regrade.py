import pytest
from django.urls import reverse

from quizzes import tasks
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.jobs.services import job_queue
from quizzes.models import Grade, Job, ProblemVersion, Quiz
from quizzes.regrades.services import regrades
from quizzes.regrades.services.marking_rules import get_current_rules
from tests.factories import CORRECT_ANSWERS, TEXTBOOK, create_graded_attempt, enroll_user, make_quiz, run_jobs

HALF_RIGHT = {"slope": "0.6", "intercept": "2.2"}


def get_points(quiz, enrollment):
    return compute_effective_score(Quiz.objects.get(pk=quiz.pk), enrollment).points


def create_version(quiz, **changes):
    problem = quiz.slots.first().entries.get().version.problem
    number = problem.versions.count() + 1
    return ProblemVersion.objects.create(problem=problem, number=number, spec=TEXTBOOK | changes)


def build_form_data(quiz, *, version=None, points=None, treatment="marked", **extra_fields):
    fields = {}
    for slot in quiz.slots.all():
        entry, is_first = slot.entries.get(), slot.position == 1
        fields[f"points-{slot.pk}"] = points if points and is_first else slot.points
        fields[f"treatment-{slot.pk}"] = treatment if is_first else "marked"
        fields[f"version-{entry.pk}"] = version.pk if version and is_first else entry.version_id
    return fields | extra_fields


@pytest.fixture
def regrade_by_page(instructor, client_for):
    client = client_for(instructor)

    def run_regrade(quiz, action="apply", **options):
        response = client.post(reverse("quiz_regrade", args=[quiz.pk]), build_form_data(quiz, **options))
        run_jobs()
        if response.status_code == 302 and action:
            client.post(f"{response.url}{action}/")
            run_jobs()
        return client.get(response.url) if response.status_code == 302 else response

    return run_regrade


def build_weighted_parts(**points):
    return [{"name": part, "points": points.get(part, 1)} for part in CORRECT_ANSWERS]


def test_preview_lists_changed_scores_without_applying_them(quiz, student, classmate, regrade_by_page):
    create_graded_attempt(quiz, student, HALF_RIGHT)
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    page = regrade_by_page(quiz, action=None, treatment="credited")
    assert [(enrollment, row.before, row.after) for enrollment, row in page.context["rows"]] == [
        (student, 2, 4)
    ]
    assert page.context["regrade"].unchanged == 1
    assert get_points(quiz, student) == 2


def test_undo_after_apply_restores_scores(quiz, student, instructor, client, regrade_by_page):
    create_graded_attempt(quiz, student, HALF_RIGHT)
    regrade_by_page(quiz, points=10, reason="Worth more")
    assert (get_points(quiz, student), Quiz.objects.get().max_points) == (5, 10)
    assert "from 4 to 10 points). Worth more" in quiz.course.audit_entries.latest("pk").summary
    client.post(reverse("undo_regrade", args=[quiz.pk, 1]))
    run_jobs()
    assert (get_points(quiz, student), Quiz.objects.get().max_points) == (2, 4)


def test_regrade_with_new_version_marks_stored_answers(quiz, student, regrade_by_page):
    create_graded_attempt(quiz, student, {"slope": "0.66"})
    assert get_points(quiz, student) == 0
    lenient = create_version(
        quiz, parts=[{"name": "slope", "tolerance": 0.1}, "intercept", "sse", "r_squared"]
    )
    regrade_by_page(quiz, version=lenient)
    assert get_points(quiz, student) == 1
    assert quiz.slots.get().entries.get().version.number == 1


def test_dropped_problem_is_excluded_from_score_and_maximum(instructor, student, regrade_by_page):
    quiz = make_quiz(instructor, [TEXTBOOK, TEXTBOOK])
    create_graded_attempt(quiz, student, HALF_RIGHT)
    regrade_by_page(quiz, treatment="dropped")
    assert (get_points(quiz, student), Quiz.objects.get().max_points) == (2, 4)


def test_never_lower_keeps_higher_mark_and_history(instructor, student, regrade_by_page):
    lenient = TEXTBOOK | {"parts": [{"name": "slope", "tolerance": 0.1}, "intercept", "sse", "r_squared"]}
    quiz = make_quiz(instructor, [lenient])
    attempt = create_graded_attempt(quiz, student, {"slope": "0.66"})
    strict = create_version(quiz)
    regrade_by_page(quiz, version=strict, never_lower="on")
    assert get_points(quiz, student) == 1
    regrade_by_page(quiz, version=strict)
    assert list(attempt.grades.order_by("edition").values_list("points", flat=True)) == [1, 1, 0]


def test_never_lower_rejects_reduced_part_maximum(quiz, student, regrade_by_page):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    page = regrade_by_page(
        quiz, version=create_version(quiz, parts=build_weighted_parts(slope=5)), never_lower="on"
    )
    assert "worth less, so some scores must fall" in page.text
    assert not quiz.regrades.exists()


def test_incompatible_version_is_rejected(quiz, student, regrade_by_page):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    page = regrade_by_page(quiz, version=create_version(quiz, parts=["slope", "rmse"]), reason="Kept typing")
    assert "does not fit what students saw" in page.text
    assert "Kept typing" in page.text
    assert not quiz.regrades.exists()


def test_submissions_between_regrade_steps_use_active_rules(quiz, instructor, student, classmate):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    rules = get_current_rules(quiz.pk) | {"points": {str(quiz.slots.get().pk): "8.00"}}
    regrade = regrades.create_regrade(instructor, quiz, rules)
    run_jobs()
    create_graded_attempt(quiz, classmate, CORRECT_ANSWERS)
    regrades.apply_regrade(instructor, regrade)
    run_jobs()
    late_student = enroll_user(quiz.course)
    create_graded_attempt(Quiz.objects.get(), late_student, CORRECT_ANSWERS)
    assert [get_points(quiz, enrollment) for enrollment in (student, classmate, late_student)] == [8, 8, 8]
    regrades.undo_regrade(instructor, regrade)
    run_jobs()
    assert [get_points(quiz, enrollment) for enrollment in (student, classmate, late_student)] == [4, 4, 4]


def test_scores_change_only_after_all_chunks_finish(quiz, instructor, student, classmate, monkeypatch):
    monkeypatch.setattr(regrades, "ITEMS_PER_CHUNK", 1)
    for enrollment in (student, classmate):
        create_graded_attempt(quiz, enrollment, HALF_RIGHT)
    rules = get_current_rules(quiz.pk) | {"treatments": {str(quiz.slots.get().pk): "credited"}}
    regrades.create_regrade(instructor, quiz, rules, apply=True)
    seen = set()
    while job := job_queue.get_due_jobs().order_by("pk").first():
        tasks.run_job(job.pk)
        seen.add((get_points(quiz, student), get_points(quiz, classmate)))
    assert Job.objects.filter(kind="regrade_chunk").count() == 2
    assert seen == {(2, 2), (4, 4)}


def test_regrade_chunk_is_idempotent(quiz, instructor, student):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    regrades.create_regrade(instructor, quiz)
    run_jobs()
    regrades.run_chunk(Job.objects.get(kind="regrade_chunk"))
    assert Grade.objects.filter(edition=1).count() == 1


def test_new_preview_discards_previous_preview(quiz, instructor, student):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    first = regrades.create_regrade(instructor, quiz)
    run_jobs()
    regrades.create_regrade(instructor, quiz)
    run_jobs()
    assert sorted(Grade.objects.values_list("edition", flat=True)) == [0, 2]
    with pytest.raises(BusinessRuleError, match="Start a new regrade"):
        regrades.apply_regrade(instructor, first)


def test_regrade_applies_after_author_is_deleted(instructor, quiz, student):
    create_graded_attempt(quiz, student, CORRECT_ANSWERS)
    regrade = regrades.create_regrade(instructor, quiz, apply=True)
    Job.objects.update(started_by=None)
    run_jobs()
    quiz.refresh_from_db()
    assert quiz.edition == regrade.edition
    assert quiz.course.audit_entries.get(summary__startswith="Applied").actor is None
