"""Detects wrong answers that match another student's variant more often than chance explains.

Variants are assigned independently, so a student's own answers are independent of a classmate's keys.
The chance match rate is estimated from the class's variants and from generated reference variants.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from engine.evaluation.batches import count_numbers
from engine.problem import CompiledProblem
from engine.types import Answers, Variant, Verdict

MAX_FALSE_POSITIVE_RATE = 0.001  # expected false positives per quiz, for any class size
MIN_MATCHES = 3
_COMPARED_CELL_COUNT = 2  # the rest of a table mostly follows from its first cells
_MAX_MATCHING_PAPERS = 200  # a value that matches more variants than this is uninformative
_MAX_REFERENCE_VARIANTS = 3000
_MAX_REFERENCE_NUMBERS = 1_000_000
_GENERATION_BATCH_SIZE = 500

Cell = tuple[str, int]  # (part name, cell index)
Number = tuple[Cell, float]  # rounded to the problem's precision


class ValueMatch(NamedTuple):
    problem: int
    part: str
    value: float


class SimilarityMatch(NamedTuple):
    paper: int
    source: int
    matches: list[ValueMatch]
    probability: float  # of any pair this similar in a class without copying


class AnswerIndex:
    """An index of one problem's correct and unexplained wrong values, across all papers."""

    def __init__(self, problem: CompiledProblem) -> None:
        self.problem = problem
        self.unexplained: dict[int, list[Number]] = defaultdict(list)  # by paper
        self.papers_by_value: dict[Number, list[int]] = defaultdict(list)  # where the value is correct
        self._key_values: list[dict[Cell, float]] = []
        self._reference_counts: Counter[Number] = Counter()
        self._pending_reference_count = _MAX_REFERENCE_VARIANTS
        self._agreeing_pair_counts: dict[frozenset[Cell], int] = {}

    def add_papers(
        self, papers: Sequence[int], variants: Sequence[Variant], answers: Sequence[Answers]
    ) -> None:
        """Index the `answers` of `papers`. Known mistakes and follow-through values are never evidence."""
        size = count_numbers(self.problem.family.get_inputs(variants[0]))
        self._pending_reference_count = min(self._pending_reference_count, _MAX_REFERENCE_NUMBERS // size)
        for paper, (right, unexplained) in zip(papers, self._classify_values(variants, answers), strict=True):
            self.unexplained[paper] += unexplained
            for number in right:
                self.papers_by_value[number].append(paper)

    def estimate_match_probability(self, numbers: Sequence[Number]) -> float:
        """Return the probability that all of `numbers` are correct for an unrelated variant."""
        self._generate_reference_variants()
        probability, earlier = 1.0, list[Cell]()
        for number in numbers:
            fits = len(self.papers_by_value.get(number, ())) + self._reference_counts[number]
            # Parts depend on each other: where two variants share their SSE, they share their MSE too.
            conditions = [*combinations(earlier, 1), *combinations(earlier, 2), tuple(earlier)]
            follows = [
                self._count_agreeing_pairs({*condition, number[0]})
                / (self._count_agreeing_pairs({*condition}) or 1)
                for condition in conditions
            ]
            probability *= min(1, max((fits + 1) / len(self._key_values), *follows))
            earlier.append(number[0])
        return probability

    def _classify_values(
        self, variants: Sequence[Variant], answers: Sequence[Answers]
    ) -> Iterator[tuple[set[Number], list[Number]]]:
        for variant, marks in zip(variants, self.problem.mark_answers(variants, answers), strict=True):
            key_values, accepted, wrong = [], [], []
            for name in self.problem.numeric:
                mark = marks[name]
                key_values += self._list_cell_values(name, variant["key"].get(name))
                if mark.verdict == Verdict.CORRECT:
                    accepted += self._list_cell_values(name, mark.read_as)
                elif mark.verdict == Verdict.INCORRECT and not mark.mistake:
                    wrong += self._list_cell_values(name, mark.read_as)
            self._key_values.append(dict(key_values))
            yield {*key_values, *accepted}, [number for number in wrong if number not in key_values]

    def _list_cell_values(self, part: str, value: Any) -> list[Number]:
        values = value[:_COMPARED_CELL_COUNT] if isinstance(value, list) else [value]
        round_value = self.problem.generator.calibration.precision.round_value
        return [
            ((part, index), round_value(value)) for index, value in enumerate(values) if value is not None
        ]

    def _generate_reference_variants(self) -> None:
        # Seeded, so that the same answers always give the same finding.
        while count := min(self._pending_reference_count, _GENERATION_BATCH_SIZE):
            rng = np.random.default_rng(self._pending_reference_count)
            self._pending_reference_count -= count
            variants = self.problem.generate_variants(count, rng)
            for right, _ in self._classify_values(variants, self.problem.simulate_answers(variants, rng)):
                self._reference_counts.update(right)

    def _count_agreeing_pairs(self, cells: set[Cell]) -> int:
        chosen = frozenset(cells)
        if chosen not in self._agreeing_pair_counts:
            group_sizes = Counter(tuple(map(key_values.get, chosen)) for key_values in self._key_values)
            self._agreeing_pair_counts[chosen] = sum(math.comb(count, 2) for count in group_sizes.values())
        return self._agreeing_pair_counts[chosen]


def iter_similarity_matches(
    answer_indexes: Mapping[int, AnswerIndex], authors: Mapping[int, int]
) -> Iterator[list[SimilarityMatch]]:
    """Yield the matches of each candidate paper. `authors` maps each paper to its student."""
    unexplained = (
        (
            paper,
            [
                (key, cell_value)
                for key, answer_index in answer_indexes.items()
                for cell_value in answer_index.unexplained.get(paper, ())
            ],
        )
        for paper in authors
    )
    suspects = {paper: wrong for paper, wrong in unexplained if len(wrong) >= MIN_MATCHES}
    pairs = len(suspects) * (len(authors) - 1)
    for paper, wrong in suspects.items():
        fitting = defaultdict(list)
        for key, number in wrong:
            if (
                len(matching_papers := answer_indexes[key].papers_by_value.get(number, ()))
                <= _MAX_MATCHING_PAPERS
            ):
                for source in matching_papers:
                    fitting[source].append((key, number))
        similarities = []
        for source, fits in fitting.items():
            if len(fits) < MIN_MATCHES or authors[source] == authors[paper]:
                continue
            # Union bound over the pairs, the match counts and the subsets of wrong answers.
            probability = float(pairs * len(wrong) * math.comb(len(wrong), len(fits)))
            for key in dict(fits):
                probability *= answer_indexes[key].estimate_match_probability(
                    [number for problem, number in fits if problem == key]
                )
            if probability <= MAX_FALSE_POSITIVE_RATE:
                matches = [ValueMatch(key, part, value) for key, ((part, _), value) in fits]
                similarities.append(SimilarityMatch(paper, source, matches, probability))
        yield similarities
