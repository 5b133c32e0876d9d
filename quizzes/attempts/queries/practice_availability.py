"""Determine which problems are currently available to a student for practice."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from engine.api import CompiledProblem, Conventions, load_builtin_specs
from quizzes.attempts.queries.own_problems import (
    compile_own_problems,
    find_withholding_exams,
    get_outline,
    needs_manual_grading,
)
from quizzes.attempts.queries.policy import build_attempt_policy, get_attempt_policy
from quizzes.attempts.queries.release import (
    find_repeating_parts,
    get_release_status,
    get_retry_limit,
    has_closed_for_everyone,
)
from quizzes.banks.queries.catalog import compile_builtin_spec
from quizzes.banks.queries.compiled_problems import compile_version, get_displayed_problem
from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import Attempt, Course, Enrollment, Exercise, ProblemVersion, Quiz, SlotProblem

MAX_PAPER_EXAM_DURATION = timedelta(hours=12)  # a longer window does not identify the time of the exam
OWN_SLUG_PREFIX = "version:"  # followed by the id of an instructor's problem version

# By skill, then by slug.
ProblemsBySkill = dict[str, dict[str, CompiledProblem]]


def get_exercise_problem(exercise: Exercise) -> CompiledProblem:
    if exercise.version_id:
        return compile_version(exercise.version_id, Conventions(**exercise.conventions))
    return compile_builtin_spec(exercise.spec, exercise.conventions)


def find_running_exam(student: Enrollment) -> Attempt | None:
    """Return an exam attempt that `student` has in progress in any course, or None.

    Practice is paused meanwhile, because its solutions would help in the exam.
    """
    return next(iter(list_running_exams(student)), None)


def list_running_exams(student: Enrollment) -> list[Attempt]:
    """Return the open exam attempts of `student`'s account, and its paper exams now in session."""
    attempts = fetch_compiled(_select_unfinished_exams, student.user_id or 0, student.role)
    return [attempt for attempt in attempts if attempt.is_open or _is_paper_in_session(attempt)]


def _select_unfinished_exams(user_id: int, role: str) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(
        Q(state=Attempt.State.OPEN) | Q(state=Attempt.State.PRINTED, quiz__closes_at__isnull=False),
        enrollment__user=user_id,
        enrollment__role=role,
        enrollment__dropped=False,
        quiz__kind=Quiz.Kind.EXAM,
    )
    return attempts.select_related("quiz", "enrollment")


def _is_paper_in_session(paper: Attempt) -> bool:
    opens_at, _, closes_at, *_ = get_attempt_policy(paper.quiz, paper.enrollment)
    if opens_at is None or closes_at is None or closes_at - opens_at > MAX_PAPER_EXAM_DURATION:
        return False
    return opens_at <= timezone.now() < closes_at


def get_available_problems(student: Enrollment) -> ProblemsBySkill:
    """Return the built-in and instructors' problems that `student` may practise now."""
    withheld_entries = _list_withheld_entries(student)
    slugs = {entry.version.problem.builtin_slug for entry in withheld_entries}
    # A copy imported from a file has no slug, so match its outline too.
    outlines = {get_outline(get_displayed_problem(entry)) for entry in withheld_entries}
    problems = {
        slug: problem for slug, problem in _compile_builtins(student.course).items() if slug not in slugs
    }
    own_problems = compile_own_problems(student.course)
    withheld_problems = {
        *find_withholding_exams(student.course, own_problems),
        *(entry.version.problem for entry in withheld_entries),
    }
    problems |= {
        f"{OWN_SLUG_PREFIX}{row.latest_id}": problem
        for row, problem in own_problems.items()
        if row not in withheld_problems
    }
    return _group_by_skill(
        {slug: problem for slug, problem in problems.items() if get_outline(problem) not in outlines}
    )


def group_builtin_problems(course: Course) -> ProblemsBySkill:
    """Return every built-in problem that is marked automatically, including those that quizzes withhold."""
    return _group_by_skill(_compile_builtins(course))


def parse_version_id(slug: str) -> int | None:
    """Return the version id in the `slug` of an instructor's problem, or None for a built-in one."""
    return int(slug.removeprefix(OWN_SLUG_PREFIX)) if slug.startswith(OWN_SLUG_PREFIX) else None


def is_exercise_withheld(exercise: Exercise) -> bool:
    """Return whether `exercise` has an instructor's problem that is no longer available to its student."""
    if exercise.version_id is None:
        return False
    versions = ProblemVersion.objects.filter(pk=exercise.version_id)
    slug = f"{OWN_SLUG_PREFIX}{versions.values_list('problem__latest', flat=True).get()}"
    return all(slug not in problems for problems in get_available_problems(exercise.enrollment).values())


def _compile_builtins(course: Course) -> dict[str, CompiledProblem]:
    conventions = course.conventions
    return {slug: compile_builtin_spec(spec, conventions) for slug, spec in load_builtin_specs().items()}


def _group_by_skill(problems: Mapping[str, CompiledProblem]) -> ProblemsBySkill:
    problems_by_skill: ProblemsBySkill = defaultdict(dict)
    for slug, problem in problems.items():
        if not needs_manual_grading(problem):
            for part in problem.parts:
                problems_by_skill[part.skill][slug] = problem
    return dict(problems_by_skill)


def _list_withheld_entries(student: Enrollment) -> list[SlotProblem]:
    """Return the entries of live exams, and those with a repeating key not yet revealed to `student`."""
    has_papers = Exists(Attempt.objects.filter(quiz=OuterRef("pk")).exclude(paper_code=""))
    quizzes = student.course.quizzes.filter(Q(published=True) | has_papers).exclude(kind=Quiz.Kind.PRACTICE)
    accommodations = {row.quiz_id: row for row in student.accommodations.all()}
    states_by_quiz = defaultdict(list)
    attempts = student.attempts.filter(Q(retry_number=0) | Q(state=Attempt.State.OPEN))
    for quiz_id, state in attempts.exclude(state=Attempt.State.PRINTED).values_list("quiz", "state"):
        states_by_quiz[quiz_id].append(state)

    secret_quiz_ids, live_exam_ids = set(), set()
    for quiz in quizzes:
        policy = build_attempt_policy(quiz, float(student.time_multiplier), accommodations.get(quiz.pk))
        attempt_states = states_by_quiz[quiz.pk]
        opened_policy = policy._replace(opens_at=None, paper_only=policy.paper_only and bool(attempt_states))
        # Retries can earn points after the last attempt.
        used_count = 0 if get_retry_limit(quiz) else len(attempt_states)
        denial_reason = opened_policy.get_start_denial_reason(timezone.now(), used_count)
        can_attempt = Attempt.State.OPEN in attempt_states or not denial_reason
        if can_attempt or not get_release_status(quiz).solutions:
            secret_quiz_ids.add(quiz.pk)
        has_seen_solutions = attempt_states and quiz.pk not in secret_quiz_ids
        if quiz.kind == Quiz.Kind.EXAM and not (has_seen_solutions or has_closed_for_everyone(quiz)):
            live_exam_ids.add(quiz.pk)
    entries = SlotProblem.objects.filter(slot__quiz__in=secret_quiz_ids | live_exam_ids).select_related(
        "slot", "version__problem"
    )
    return [
        entry
        for entry in entries.defer("version__spec", "version__audit")
        if entry.slot.quiz_id in live_exam_ids or find_repeating_parts(get_displayed_problem(entry))
    ]
