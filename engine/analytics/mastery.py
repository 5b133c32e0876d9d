"""Skill mastery estimates, and selection of the next skill to practise."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from engine.catalog.skills import SKILLS

DECAY_FACTOR = 0.7  # multiplies a result's weight with each newer result
WEAK_THRESHOLD = 0.6  # below this, a prerequisite is unmet
MASTERY_THRESHOLD = 0.8
MIN_MASTERY_PROBLEMS = 3
UNATTEMPTED_MEAN = 0.5  # ranks a new skill after a failing one, and before a nearly mastered one


class MasteryLevel(NamedTuple):
    """The exponentially weighted mean of a skill's results, each from 0 to 1."""

    mean: float = 0.0
    problems: int = 0

    def add_result(self, result: float) -> MasteryLevel:
        total_weight = (1 - DECAY_FACTOR ** (self.problems + 1)) / (1 - DECAY_FACTOR)
        return MasteryLevel(self.mean + (result - self.mean) / total_weight, self.problems + 1)

    @property
    def percent(self) -> int:
        return round(100 * self.mean)

    @property
    def stage(self) -> str:
        """The mastery category, from the rounded `percent` so that the two agree on the page."""
        if not self.problems:
            return "new"
        if self.percent < 100 * WEAK_THRESHOLD:
            return "weak"
        return (
            "mastered"
            if self.percent >= 100 * MASTERY_THRESHOLD and self.problems >= MIN_MASTERY_PROBLEMS
            else "growing"
        )


def list_unmet_prerequisites(
    skill: str, levels: Mapping[str, MasteryLevel], available_skills: Collection[str]
) -> list[str]:
    """Return the unmet prerequisites of `skill`. An unavailable one is replaced by its own prerequisites."""
    unmet = []
    for name in SKILLS[skill].prerequisites:
        if levels.get(name, MasteryLevel()).stage in ("new", "weak"):
            unmet += (
                [name]
                if name in available_skills
                else list_unmet_prerequisites(name, levels, available_skills)
            )
    return list(dict.fromkeys(unmet))


def choose_next_skill(levels: Mapping[str, MasteryLevel], available_skills: Collection[str]) -> str | None:
    """Return the weakest available skill whose prerequisites are met. Teaching order breaks ties."""

    def get_sort_key(skill: str) -> tuple[bool, float]:
        level = levels.get(skill, MasteryLevel())
        return level.stage == "mastered", level.mean if level.problems else UNATTEMPTED_MEAN

    ready = [
        name
        for name in SKILLS
        if name in available_skills and not list_unmet_prerequisites(name, levels, available_skills)
    ]
    return min(ready, key=get_sort_key, default=None)
