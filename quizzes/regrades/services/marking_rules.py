"""The rules that a regrade changes: each problem's points, treatment and marking version."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from quizzes.attempts.services.grading import list_quiz_entries
from quizzes.banks.queries.compiled_problems import get_displayed_problem, get_marking_problem
from quizzes.banks.queries.points import allocate_hundredths
from quizzes.exceptions import BusinessRuleError
from quizzes.models import ProblemVersion, Quiz, Slot, SlotProblem
from quizzes.models.regrades import MarkingRules


def get_current_rules(quiz_id: int) -> MarkingRules:
    entries = list_quiz_entries(quiz_id)
    return MarkingRules(
        points={str(entry.slot_id): f"{entry.slot.points:.2f}" for entry in entries},
        treatments={str(entry.slot_id): entry.slot.treatment for entry in entries},
        versions={str(entry.pk): entry.marking_version_id for entry in entries},
    )


def build_quiz_with_rules(quiz_id: int, rules: MarkingRules, edition: int = 0) -> Quiz:
    """Return quiz `quiz_id` with `rules` and `edition` applied, unsaved. Values not in `rules` are kept."""
    quiz = Quiz.objects.select_related("course").prefetch_related("slots__entries").get(pk=quiz_id)
    quiz.edition = edition
    for slot in quiz.slots.all():
        slot.points = Decimal(rules["points"].get(str(slot.pk), slot.points))
        slot.treatment = rules["treatments"].get(str(slot.pk), slot.treatment)
        for entry in slot.entries.all():
            entry.marking_version_id = rules["versions"].get(str(entry.pk), entry.marking_version_id)
    return quiz


def build_entries_with_rules(quiz_id: int, rules: MarkingRules) -> list[SlotProblem]:
    entries = (
        entry for slot in build_quiz_with_rules(quiz_id, rules).slots.all() for entry in slot.entries.all()
    )
    return sorted(entries, key=lambda entry: entry.pk)


def save_rules(entries: list[SlotProblem]) -> None:
    SlotProblem.objects.bulk_update(entries, ["marking_version"])
    Slot.objects.bulk_update({entry.slot for entry in entries}, ["points", "treatment"])


def check_rules(quiz_id: int, rules: MarkingRules, *, never_lower: bool) -> None:
    current = get_current_rules(quiz_id)
    if (
        rules["points"].keys() - current["points"].keys()
        or rules["versions"].keys() - current["versions"].keys()
    ):
        raise BusinessRuleError("That problem is not in this quiz.")
    for old, new in zip(list_quiz_entries(quiz_id), build_entries_with_rules(quiz_id, rules), strict=True):
        title = get_displayed_problem(new).spec.title
        if new.marking_version_id != old.marking_version_id:
            versions = ProblemVersion.objects.filter(problem=new.version.problem_id)
            version = versions.filter(pk=new.marking_version_id).first()
            if version is None:
                raise BusinessRuleError(f"“{title}” can only be marked by one of its own versions.")
            if not version.is_sound:
                raise BusinessRuleError(f"Version {version.number} of “{title}” did not pass its checks.")
            if reason := get_marking_problem(new).find_incompatibility(get_displayed_problem(new)):
                raise BusinessRuleError(
                    f"Version {version.number} of “{title}” does not fit what students saw. {reason}"
                )
        if never_lower and any(
            _compute_part_maxima(new).get(part, 0) < share
            for part, share in _compute_part_maxima(old).items()
        ):
            raise BusinessRuleError(
                f"This makes a part of “{title}” worth less, so some scores must fall. "
                "Allow that, or give everyone full credit for it instead."
            )


def describe_changes(quiz_id: int, before: MarkingRules, after: MarkingRules) -> Iterator[str]:
    old_entries, new_entries = (
        build_entries_with_rules(quiz_id, before),
        build_entries_with_rules(quiz_id, after),
    )
    numbers = _get_version_numbers(entry.marking_version_id for entry in old_entries + new_entries)
    for old, new in zip(old_entries, new_entries, strict=True):
        title = get_displayed_problem(new).spec.title
        if new.marking_version_id != old.marking_version_id:
            yield f"{title}: marked by version {numbers[new.marking_version_id]}"
        if new.slot.points != old.slot.points:
            yield f"{title}: from {float(old.slot.points):g} to {float(new.slot.points):g} points"
        if new.slot.treatment != old.slot.treatment:
            yield f"{title}: {new.slot.get_treatment_display().lower()}"


def _compute_part_maxima(entry: SlotProblem) -> dict[str, int]:
    return allocate_hundredths(entry.slot.worth, get_marking_problem(entry).parts)


def _get_version_numbers(ids: Iterable[int]) -> dict[int, int]:
    return dict(ProblemVersion.objects.filter(pk__in=set(ids)).values_list("pk", "number"))
