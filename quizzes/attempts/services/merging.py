"""Merge a page's edits with the saves that it has not seen, one input at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple

from engine.api import Answer
from quizzes.attempts.queries.answers import (
    FieldAnswers,
    LoggedSave,
    is_same_answer,
    replay_saves,
    to_answer_list,
)


@dataclass(frozen=True)
class InputEdit:
    """One changed input: a cell of a list answer or, if `index` is None, a whole answer."""

    index: int | None
    revision: int  # the revision that the page showed at the time of the edit
    sequence: int  # its number among the edits of its `SaveOrigin.tab`
    is_explicit: bool = True  # False for an input of a posted form, which may be untouched


class SaveOrigin(NamedTuple):
    """The client that sent a save. The tabs of one browser share `tab` and the `edits` counter."""

    revision: int  # the latest revision that it received
    tab: str = ""
    edits: int = 0  # the highest sequence number that it sends
    inputs: Mapping[str, Sequence[InputEdit]] = {}  # by field; a field that is absent is sent whole

    @property
    def has_single_revision(self) -> bool:
        return all(edit.revision == self.revision for edits in self.inputs.values() for edit in edits)

    def list_edits(self, field_name: str) -> Sequence[InputEdit]:
        return self.inputs.get(field_name) or [InputEdit(None, self.revision, self.edits, is_explicit=False)]


class MergeResult(NamedTuple):
    """Whole answers by field: each is the current answer with a subset of the edits applied."""

    accepted: dict[str, Answer]
    rejected: dict[str, Answer]  # these would overwrite an unseen edit by another client


class _MergeDecision(Enum):
    ACCEPT = auto()
    REJECT = auto()
    IGNORE = auto()


@dataclass
class _FieldHistory:
    answer: Answer = ""
    last_save: LoggedSave | None = None
    last_same_tab_save: LoggedSave | None = None
    last_whole_save: LoggedSave | None = None  # of text, which replaces every cell, as a reissue does
    last_cell_saves: dict[int, LoggedSave] = field(default_factory=dict)

    def add_save(self, save: LoggedSave, answer: Answer, *, is_same_tab: bool) -> None:
        if isinstance(answer, str):
            self.last_whole_save, self.last_cell_saves = save, {}
        else:
            cells = enumerate(zip_longest(to_answer_list(self.answer), answer, fillvalue=""))
            self.last_cell_saves |= {index: save for index, (old, new) in cells if old != new}
        self.answer, self.last_save = answer, save
        if is_same_tab:
            self.last_same_tab_save = save

    def get_last_change(self, index: int | None) -> LoggedSave | None:
        return self.last_save if index is None else self.last_cell_saves.get(index, self.last_whole_save)


def merge_edits(log: Sequence[LoggedSave], changes: FieldAnswers, origin: SaveOrigin) -> MergeResult:
    """Split `changes` against `log`, the counted saves in order. Repeated and delayed edits are ignored."""
    histories: dict[str, _FieldHistory] = defaultdict(_FieldHistory)
    for save in log:
        for name in save.changes.keys() & changes.keys():
            histories[name].add_save(save, save.changes[name], is_same_tab=_is_same_tab(save, origin))
    base_answers = replay_saves(save for save in log if save.revision <= origin.revision)
    result = MergeResult({}, {})
    targets = {_MergeDecision.ACCEPT: result.accepted, _MergeDecision.REJECT: result.rejected}
    for name, answer in changes.items():
        history = histories[name]
        indices = defaultdict(list)
        for edit in origin.list_edits(name):
            indices[_classify_edit(edit, answer, base_answers.get(name), history, origin)].append(edit.index)
        for decision in indices.keys() & targets.keys():
            targets[decision][name] = _copy_inputs(answer, history.answer, indices[decision])
    return result


def _classify_edit(
    edit: InputEdit, answer: Answer, base_answer: Answer | None, history: _FieldHistory, origin: SaveOrigin
) -> _MergeDecision:
    value = _get_input(answer, edit.index)
    is_current = is_same_answer(value, _get_input(history.answer, edit.index))
    last_change, same_tab_save = history.get_last_change(edit.index), history.last_same_tab_save
    if last_change and last_change.revision > edit.revision and not _is_same_tab(last_change, origin):
        is_untouched = not edit.is_explicit and is_same_answer(value, _get_input(base_answer, edit.index))
        return _MergeDecision.IGNORE if is_current or is_untouched else _MergeDecision.REJECT
    if same_tab_save and same_tab_save.revision > edit.revision and same_tab_save.edits >= edit.sequence:
        return _MergeDecision.IGNORE
    # An edit back to the current value is logged too, or a delayed earlier edit would replace it.
    return _MergeDecision.ACCEPT if edit.is_explicit or not is_current else _MergeDecision.IGNORE


def _is_same_tab(save: LoggedSave, origin: SaveOrigin) -> bool:
    return bool(origin.tab) and save.tab == origin.tab


def _get_input(answer: Answer | None, index: int | None) -> Answer | None:
    if index is None:
        return answer
    cells = to_answer_list(answer)
    return cells[index] if index < len(cells) else ""


def _copy_inputs(source: Answer, target: Answer, indices: Sequence[int | None]) -> Answer:
    """Return `target` with the cells at `indices` taken from `source`. An index of None takes all of it."""
    if None in indices:
        return source
    copied = set(indices)
    cells = enumerate(zip_longest(to_answer_list(source), to_answer_list(target), fillvalue=""))
    return [new if index in copied else old for index, (new, old) in cells]
