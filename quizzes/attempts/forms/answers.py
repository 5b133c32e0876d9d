"""Parse the answers that a problem card posts."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from django.http import QueryDict
from pydantic import BaseModel, Field, StringConstraints, field_validator

from engine.api import Answer, Part, get_answer_type
from quizzes.attempts.queries.answers import FieldAnswers, build_field_name, compute_json_size
from quizzes.attempts.queries.table_cells import MAX_TABLE_CELLS
from quizzes.attempts.services.merging import InputEdit, SaveOrigin

MAX_ANSWER_LENGTH = 5000
MAX_DRAFT_BYTES = 2_000_000
TOO_LONG_MESSAGE = (
    f"An answer can have up to {MAX_ANSWER_LENGTH:,} characters, and all of them together 2 MB."
)


def parse_answers(data: QueryDict, parts: Iterable[Part], position: int = 1) -> dict[str, Answer]:
    """Return the raw answer in `data` to each of `parts` at `position`, blank if it is absent."""
    answers: dict[str, Answer] = {}
    for part in parts:
        name = build_field_name(position, part.name)
        # A form posts line ends as CRLF and a script as LF, which must not look like an edit.
        text = data.get(name, "").replace("\r\n", "\n")
        answers[part.name] = data.getlist(name) if get_answer_type(part.kind).is_list else text
    return answers


AnswerText = Annotated[str, StringConstraints(max_length=MAX_ANSWER_LENGTH)]
FieldName = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,3}\..{1,60}$")]
NonNegativeInt32 = Annotated[int, Field(ge=0, lt=2**31 - 1)]


class EditedInput(BaseModel):
    """The fields of `InputEdit` that a page sends."""

    index: Annotated[int, Field(ge=0, lt=MAX_TABLE_CELLS)] | None = None
    revision: NonNegativeInt32
    sequence: NonNegativeInt32


class AnswerDraft(BaseModel):
    """Answers that a page posts: its edits as JSON, or its whole form."""

    revision: NonNegativeInt32
    tab: Annotated[str, StringConstraints(pattern=r"^[0-9a-z]{0,16}$")] = ""
    edits: NonNegativeInt32 = 0
    changes: dict[FieldName, AnswerText | list[AnswerText]]
    inputs: dict[FieldName, Annotated[list[EditedInput], Field(max_length=MAX_TABLE_CELLS)]] = {}

    @field_validator("changes")
    @classmethod
    def _limit_size(cls, changes: FieldAnswers) -> FieldAnswers:
        if compute_json_size(changes) > MAX_DRAFT_BYTES:
            raise ValueError(TOO_LONG_MESSAGE)
        return changes

    @property
    def origin(self) -> SaveOrigin:
        inputs = {
            field: [InputEdit(edit.index, edit.revision, edit.sequence) for edit in edits]
            for field, edits in self.inputs.items()
        }
        return SaveOrigin(self.revision, self.tab, self.edits, inputs)


class FormDraft(AnswerDraft):
    """A whole form, posted without JavaScript, which does not say which inputs were edited."""

    cell_fields: set[str]

    @property
    def origin(self) -> SaveOrigin:
        inputs = {
            field: [InputEdit(index, self.revision, 0, is_explicit=False) for index in range(len(answer))]
            for field, answer in self.changes.items()
            if field in self.cell_fields
        }
        return SaveOrigin(self.revision, inputs=inputs)


def parse_draft(data: QueryDict, parts_by_position: Mapping[int, Iterable[Part]]) -> AnswerDraft:
    """Parse the JSON field "draft" of `data`, or else its form fields. Raise ValidationError if invalid."""
    if "draft" in data:
        return AnswerDraft.model_validate_json(data.get("draft", ""))
    changes = {
        build_field_name(position, name): answer
        for position, parts in parts_by_position.items()
        for name, answer in parse_answers(data, parts, position).items()
    }
    cell_fields = {
        build_field_name(position, part.name)
        for position, parts in parts_by_position.items()
        for part in parts
        if get_answer_type(part.kind).has_field_per_element
    }
    values = {"revision": data.get("revision"), "changes": changes, "cell_fields": cell_fields}
    return FormDraft.model_validate(values)
