"""Maps a roster's section cells to a course's sections.

A student has one section, so "301-001 and 301-L01", a lecture and a lab, is a section of its own.
"""

import re
from collections import Counter
from collections.abc import Iterable

SEPARATOR = re.compile(r",? and |[,;] ?")


def split_section(name: str) -> frozenset[str]:
    """Return the sections that `name` lists, casefolded."""
    return frozenset(filter(None, SEPARATOR.split(name.casefold())))


def join_sections(first: str, second: str) -> str:
    if split_section(second) <= split_section(first):
        return first
    return f"{first} and {second}" if first else second


class SectionResolver:
    """`course_sections` names the existing sections. `roster_cells` has each student's section cell."""

    def __init__(self, course_sections: Iterable[str], roster_cells: Iterable[str]) -> None:
        self._names = {split_section(name): name for name in course_sections}
        self._existing = set(self._names)
        self._student_counts = Counter(part for cell in roster_cells for part in split_section(cell))

    def resolve_name(self, cell: str, current_name: str) -> str:
        """Return the section for a student who is in `current_name`, and whose roster row says `cell`."""
        listed, current = split_section(cell), split_section(current_name)
        counts = self._student_counts
        # A roster that has lectures alone says nothing about labs.
        if not listed or (listed <= current and not any(counts[part] for part in current - listed)):
            return current_name
        # A student who is already in the smallest of their sections, the lab, stays there.
        smallest_count = min(counts[part] for part in listed)
        is_in_lab = current < listed and any(counts[part] == smallest_count for part in current)
        if is_in_lab and listed not in self._existing:
            return current_name
        return self._names.setdefault(listed, cell)
