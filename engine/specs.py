"""The schema that all problem files share. Each family adds its own fields."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from engine import figure_specs
from engine.catalog.scenarios import SCENARIOS, Scenario
from engine.catalog.skills import SKILLS
from engine.figure_specs import PROMINENT
from engine.parsing.formulas import MAX_LENGTH as MAX_FORMULA
from engine.types import ProblemError

MAX_PARTS = 40
MAX_ROWS = 5000
MAX_MAGNITUDE = 1e15

Number = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Share = Annotated[float, Field(ge=0, le=1)]
Wording = Annotated[str, Field(max_length=10_000)]
Label = Annotated[str, Field(min_length=1, max_length=80)]
FormulaText = Annotated[str, Field(min_length=1, max_length=MAX_FORMULA)]


def _to_pair(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float | str) else value


def _validate_range_order(pair: tuple[Any, Any]) -> tuple[Any, Any]:
    if pair[0] > pair[1]:
        raise ValueError("give a range as [lowest, highest]")
    return pair


def _validate_skill(name: str) -> str:
    if name not in SKILLS:
        raise ValueError(f"there is no skill {name!r}; choose from {', '.join(SKILLS)}")
    return name


def _validate_identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name) or name in ("and", "or", "not"):
        raise ValueError("a name is a letter and then up to 39 letters, digits or _, such as new_price")
    return name


def _reject_control_characters(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
        raise ValueError("this holds an invisible control character; type it again")
    return text


def _validate_scenario(choice: Any) -> Any:
    if isinstance(choice, Mapping):
        return Scenario.model_validate(choice)
    if not isinstance(choice, Scenario) and not (isinstance(choice, str) and choice in SCENARIOS):
        raise ValueError(f"there is no scenario {choice!r}; choose from {', '.join(SCENARIOS)}")
    return choice


# [lowest, highest], or one value for both.
type Between[T] = Annotated[tuple[T, T], BeforeValidator(_to_pair), AfterValidator(_validate_range_order)]
Identifier = Annotated[str, AfterValidator(_validate_identifier)]
SkillName = Annotated[str, AfterValidator(_validate_skill)]
ScenarioChoice = Annotated[str | Scenario, BeforeValidator(_validate_scenario)]


class StrictModel(BaseModel):
    """A misspelt field is an error, never a silently ignored setting."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class PartSpec(StrictModel):
    name: Label = Field(title="Part")
    points: float = Field(1, gt=0, le=1000, title="Points", description="Its weight within the problem.")
    prompt: Wording = Field("", title="Question", description="Your own wording, in place of the usual.")
    hints: tuple[Wording, ...] = Field((), max_length=10, title="Hints", description="Shown one at a time.")
    follow_through: Share | None = Field(
        None, title="Follow-through credit", description="From 0 to 1. Empty uses the problem's setting."
    )
    tolerance: Annotated[Number, Field(ge=0)] | None = Field(
        None, title="Tolerance", description="Accept the key ± this, in place of the range from rounding."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, part: Any) -> Any:
        """Read `slope` and `{slope: {points: 2}}` as well as `{name: slope, points: 2}`."""
        if isinstance(part, str):
            return {"name": part}
        if isinstance(part, Mapping) and len(part) == 1:
            [(name, settings)] = part.items()
            if name not in cls.model_fields and isinstance(settings, Mapping | None):
                return {"name": name, **(settings or {})}
        return part


class WrongAnswer(StrictModel):
    formula: FormulaText = Field(
        title="Wrong formula", description="What a student with this idea works out."
    )
    feedback: Wording = Field(min_length=1, title="Feedback", description="What that student is told.")
    label: str = Field("", max_length=80, title="Short name", description="For reports: Forgot the root.")


class CustomPartSpec(PartSpec):
    """A part that the author writes, in a problem of any family."""

    name: Identifier = Field(title="Name", description="One word, by which later formulas can use it.")
    prompt: Wording = Field(min_length=1, title="Question")
    label: str = Field("", max_length=80, title="Short label", description="For tables. Empty uses the name.")
    skill: SkillName | None = Field(None, title="Skill", description="Empty uses the problem's first.")
    solution: Wording = Field("", title="Solution", description="Shown afterwards. It can use placeholders.")


class FormulaPart(CustomPartSpec):
    model_config = ConfigDict(title="Number from your own formula")

    kind: Literal["number"] = "number"
    formula: FormulaText = Field(title="Formula", description="The right answer: intercept + slope * 10.")
    unit: str = Field("", max_length=80, title="Unit")
    proportion: bool = Field(False, title="A proportion", description="60% is then read as 0.6.")
    p_value: bool = Field(False, title="A p-value", description="<0.001 is then right where it is true.")
    mistakes: tuple[WrongAnswer, ...] = Field((), max_length=12, title="Wrong answers to recognise")


class OptionSpec(StrictModel):
    figure: str = Field(
        "", max_length=40, title="Figure", description="The name of one, to show as the option."
    )
    text: Wording = Field("", validate_default=True, title="Option", json_schema_extra=PROMINENT)
    correct: bool = Field(False, title="Correct")
    correct_if: str = Field(
        "", max_length=MAX_FORMULA, title="Correct if", description="Where it depends on the draw: slope > 0."
    )
    feedback: Wording = Field("", title="Feedback", description="Why it is right, or wrong.")

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, option: Any) -> Any:
        return option if isinstance(option, Mapping | cls) else {"text": option}

    @field_validator("text")
    @classmethod
    def _require_content(cls, text: str, info: ValidationInfo) -> str:
        if not text and not info.data.get("figure"):
            raise ValueError("this is required")
        return text


class ChoicePart(CustomPartSpec):
    model_config = ConfigDict(title="Your own choice question")

    kind: Literal["choice"] = "choice"
    options: tuple[OptionSpec, ...] = Field(min_length=2, max_length=12, title="Options")
    several: bool = Field(False, title="Students tick all that apply")
    shuffle: bool = Field(True, title="Shuffle the options")


class ExpressionPart(CustomPartSpec):
    model_config = ConfigDict(title="Expression that students type")

    kind: Literal["expression"] = "expression"
    expression: FormulaText = Field(
        title="Expression", description="The right answer: intercept + slope * x."
    )
    symbols: tuple[Identifier, ...] = Field(
        min_length=1,
        max_length=8,
        title="Symbols",
        description="Those that stay letters in the answer, such as x. Other names stand for their numbers.",
    )
    positive: tuple[Identifier, ...] = Field(
        (),
        max_length=8,
        title="Symbols that are never negative",
        description="Empty takes those that usually are, such as n, s and Sxx.",
    )
    mistakes: tuple[WrongAnswer, ...] = Field((), max_length=12, title="Wrong answers to recognise")


class WordAnswer(StrictModel):
    words: tuple[Label, ...] = Field(min_length=1, max_length=40, title="Words or phrases")
    feedback: Wording = Field("", title="Feedback", description="What a student is told where this is wrong.")
    correct_if: str = Field(
        "", max_length=MAX_FORMULA, title="Correct if", description="Where it depends on the draw: slope > 0."
    )
    label: str = Field("", max_length=80, title="Short name", description="For reports: Confused the two.")


class WordPart(CustomPartSpec):
    model_config = ConfigDict(title="Word or phrase from your list")

    kind: Literal["word"] = "word"
    accepted: tuple[Label, ...] = Field(
        (), max_length=40, title="Accepted answers", description="The first is shown as the answer."
    )
    answers: tuple[WordAnswer, ...] = Field((), max_length=12, title="Other answers to recognise")
    exact_spelling: bool = Field(
        False, title="Spelling counts", description="Otherwise one wrong letter in a long word is allowed."
    )


class PointPart(CustomPartSpec):
    model_config = ConfigDict(title="Point picked on a plot")

    kind: Literal["point"] = "point"
    pick: Literal["leverage", "residual", "influence", "formula"] = Field(
        "leverage",
        title="The right point has",
        json_schema_extra=PROMINENT
        | {
            "labels": {
                "leverage": "The highest leverage",
                "residual": "The largest residual",
                "influence": "The most influence",
                "formula": "The highest value of a formula",
            }
        },
    )
    x: figure_specs.XColumn = "x"
    y: figure_specs.YColumn = "y"
    line: bool = Field(True, title="Draw the least-squares line", json_schema_extra=PROMINENT)
    formula: str = Field(
        "", max_length=MAX_FORMULA, title="Formula", description="A column, such as abs(residuals)."
    )
    lead: Annotated[float, Field(ge=0, le=100)] | None = Field(
        None,
        title="Lead",
        description="Variants are redrawn until it beats the next point by this share. "
        "Empty is 0.25, or 1 for influence.",
    )
    x_label: figure_specs.XLabel = ""
    y_label: figure_specs.YLabel = ""


class TextPart(CustomPartSpec):
    model_config = ConfigDict(title="Short text that staff mark")

    kind: Literal["text"] = "text"


class FilePart(CustomPartSpec):
    model_config = ConfigDict(title="Uploaded files that staff mark")

    kind: Literal["file"] = "file"
    file_types: tuple[Literal["script", "notebook", "report", "spreadsheet", "image", "archive"], ...] = (
        Field(
            ("script", "notebook", "report"), min_length=1, title="Types of file", json_schema_extra=PROMINENT
        )
    )
    max_files: int = Field(1, ge=1, le=10, title="Number of files", description="10 at most.")
    max_megabytes: int = Field(10, ge=1, le=20, title="Size of each file, in MB", description="20 at most.")


class StepSpec(StrictModel):
    model_config = ConfigDict(title="Step")

    name: Identifier = Field(title="Name")
    formula: FormulaText = Field(title="Formula")


class VariableSpec(StrictModel):
    """A value that is drawn once for each student and stored."""

    name: Identifier = Field(title="Name", description="One word, for formulas and {{placeholders}}.")
    column: bool = Field(False, title="A column", description="One value for each row of a table.")
    heading: str = Field("", max_length=80, title="Column heading", description="Empty uses the name.")
    hidden: bool = Field(False, title="Leave the column out of the table")


class RangeVariable(VariableSpec):
    model_config = ConfigDict(title="Number from a range")

    kind: Literal["range"] = "range"
    range: Between[Number] = Field(title="Range", description="Both ends can come up.")
    step: Annotated[Number, Field(ge=1e-9)] | None = Field(
        None, title="Step", description="Empty uses the last decimal place of the range."
    )
    distinct: bool = Field(False, title="A column of different values, in rising order")


class ListVariable(VariableSpec):
    model_config = ConfigDict(title="Number or word from a list")

    kind: Literal["values"] = "values"
    values: tuple[Label, ...] = Field(min_length=1, max_length=200, title="Values")


class NormalVariable(VariableSpec):
    model_config = ConfigDict(title="Number from a normal distribution")

    kind: Literal["normal"] = "normal"
    mean: FormulaText = Field("0", title="Mean", description="A number, or a formula over earlier variables.")
    sd: FormulaText = Field(title="Standard deviation", description="A number or a formula.")
    decimals: int = Field(1, ge=0, le=10, title="Decimals")


class FormulaVariable(VariableSpec):
    model_config = ConfigDict(title="Number worked out from earlier variables")

    kind: Literal["formula"] = "formula"
    formula: FormulaText = Field(title="Formula")
    decimals: int = Field(2, ge=0, le=10, title="Decimals", description="Students work from it as rounded.")


def _build_kind_validator(
    models_by_field: Mapping[str, type[StrictModel]], default_model: type[StrictModel] | None = None
) -> BeforeValidator:
    """Select a model by `kind` or by a distinguishing field, so that errors concern that model alone."""
    kinds = {model.model_fields["kind"].default: model for model in models_by_field.values()}

    def choose_model(fields: Any) -> Any:
        if isinstance(fields, BaseModel):
            return fields
        stated = fields if isinstance(fields, Mapping) else {}
        if "kind" in stated:
            model = kinds.get(str(stated["kind"]))
        else:
            model = next(
                (model for field_name, model in models_by_field.items() if field_name in stated),
                default_model,
            )
        if model is None:
            raise ValueError(f"its kind must be one of {', '.join(kinds)}")
        return model.model_validate(fields)

    return BeforeValidator(choose_model)


AnyPart = Annotated[
    PartSpec | FormulaPart | ChoicePart | ExpressionPart | WordPart | PointPart | FilePart | TextPart,
    _build_kind_validator(
        {
            "pick": PointPart,
            "formula": FormulaPart,
            "options": ChoicePart,
            "expression": ExpressionPart,
            "accepted": WordPart,
            "answers": WordPart,
            "file_types": FilePart,
            "solution": TextPart,
        },
        PartSpec,
    ),
]
AnyVariable = Annotated[
    RangeVariable | ListVariable | NormalVariable | FormulaVariable,
    _build_kind_validator(
        {"range": RangeVariable, "values": ListVariable, "sd": NormalVariable, "formula": FormulaVariable}
    ),
]

AnyFigure = Annotated[
    figure_specs.ScatterFigure
    | figure_specs.PairsFigure
    | figure_specs.BoxFigure
    | figure_specs.DiagnosticsFigure
    | figure_specs.CoefficientPathFigure
    | figure_specs.ErrorCurveFigure
    | figure_specs.ImageFigure,
    _build_kind_validator(figure_specs.FIGURE_MODELS),
]


class ProblemSpec(StrictModel):
    title: Annotated[str, AfterValidator(_reject_control_characters)] = Field(
        min_length=1, max_length=200, title="Title"
    )
    family: str = Field(title="Family")
    parts: tuple[AnyPart, ...] | None = Field(
        None, min_length=1, max_length=MAX_PARTS, title="Parts", description="Empty asks the usual ones."
    )
    text: Wording = Field(
        "", title="Wording", description="Your own, in Markdown with $maths$ and {{placeholders}}."
    )
    method: Literal["hand", "software"] | None = Field(
        None, title="Students work", description="Empty chooses by hand up to 10 rows, and software above."
    )
    decimals: int = Field(
        2, ge=0, le=10, title="Decimals", description="The fewest that students keep when they work by hand."
    )
    follow_through: Share = Field(
        1, title="Follow-through credit", description="For a right step from an earlier wrong answer, 0 to 1."
    )
    arithmetic: bool = Field(True, title="Accept arithmetic", description="Answers such as 1 - 2.4/6.")
    difficulty: int = Field(2, ge=1, le=3, title="Difficulty", description="1 is easy and 3 is hard.")
    skills: tuple[SkillName, ...] = Field((), title="Skills", description="Empty uses those of its parts.")
    tags: tuple[Annotated[Label, AfterValidator(_reject_control_characters)], ...] = Field(
        (), max_length=20, title="Tags"
    )
    variables: tuple[AnyVariable, ...] = Field(
        (), max_length=40, title="Your own variables", description="Drawn for each student, in this order."
    )
    steps: tuple[StepSpec, ...] = Field(
        (), max_length=40, title="Your own steps", description="Named working that formulas can share."
    )
    conditions: tuple[FormulaText, ...] = Field(
        (), max_length=20, title="Conditions", description="A variant is redrawn until all hold: slope > 1."
    )
    figures: tuple[AnyFigure, ...] = Field(
        (), max_length=figure_specs.MAX_FIGURES, title="Figures", description="Shown beside the questions."
    )
    figures_only: bool = Field(
        False, title="Show only these figures", description="No data table, usual plots or download."
    )

    def get_follow_through_credit(self, part: PartSpec) -> float:
        return float(self.follow_through if part.follow_through is None else part.follow_through)

    @classmethod
    def parse_fields(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as validation_error:
            errors = validation_error.errors()
            # A list whose entries are all invalid is also reported as too short, which would only mislead.
            parents = {error["loc"][:depth] for error in errors for depth in range(len(error["loc"]))}
            causes = [error for error in errors if error["loc"] not in parents]
            raise ProblemError(*map(_format_validation_error, causes[:20])) from None


def _format_validation_error(error: Any) -> tuple[str, str]:
    plain = {"missing": "this is required", "extra_forbidden": "there is no such setting here"}
    message = plain.get(error["type"], error["msg"].removeprefix("Value error, "))
    return ".".join(map(str, error["loc"])), message
