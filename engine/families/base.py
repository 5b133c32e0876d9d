"""Base class of problem families. Only `declare`, `sample` and `text` are required."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from engine.evaluation.context import VariantContext
from engine.grading.stated_precision import StatedPrecision
from engine.parts.handlers.base import PartHandler
from engine.quantities import Array, Habit, Quantity, Values
from engine.specs import ProblemSpec
from engine.types import Conventions, Variant

if TYPE_CHECKING:
    from engine.families.shared.software.output import SoftwareOutput


class AvailablePart(NamedTuple):
    """Description of a part that a family supports."""

    name: str
    label: str
    kind: str
    default: bool


class Family[S: ProblemSpec](ABC):
    """Generates and renders the variants of one problem. Immutable once constructed.

    The constructor raises ProblemError for an invalid `spec`. In a batch of exact values, the last axis
    indexes variants: a scalar has shape (variants,), a column (rows, variants), and a table (rows, columns,
    variants).
    """

    name: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    spec_class: ClassVar[type[ProblemSpec]] = ProblemSpec
    default_parts: tuple[str, ...] = ()
    habits: tuple[Habit, ...] = ()
    is_fixed = False  # all variants have the same values, so none is resampled
    has_download = False
    output: SoftwareOutput | None = None  # regression output that students work from
    max_row_count = 0  # rows of data shown to a student; 0 for sums or summary statistics
    column_names: Mapping[str, str] = {}  # maps each key of a variant's `data` to the author's name

    def __init__(self, spec: S, conventions: Conventions) -> None:
        self.spec = spec
        self.conventions = conventions
        self.min_decimals = spec.decimals

    @classmethod
    def list_available_parts(cls) -> list[AvailablePart]:
        spec: Any = cls.spec_class.model_construct(title=cls.label, family=cls.name)
        family = cls(spec, Conventions())
        return [
            AvailablePart(part.name, part.label, part.kind, part.name in family.default_parts)
            for part in family.declare()
            if part.label
        ]

    @property
    def asked(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.spec.parts) if self.spec.parts else self.default_parts

    @abstractmethod
    def declare(self) -> Sequence[Quantity | PartHandler]:
        """Return all quantities and part handlers, including intermediate quantities."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        """Return up to `count` candidates, with JSON `data` and `given` rounded to the displayed digits."""

    @abstractmethod
    def text(self, context: VariantContext) -> str:
        """Return the problem statement as a template. The spec's `text` overrides it."""

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        """Return the formula inputs of `variant`. Variants whose inputs have equal shapes form a batch."""
        data = variant.get("data") or {}
        given = {name: value for name, value in variant.get("given", {}).items() if _is_numeric(value)}
        rows = {"n": len(next(iter(data.values())))} if data else {}
        return {**rows, **given, **data}

    def get_precision(self, variant: Variant) -> StatedPrecision:
        """Return the precision stated to the student of `variant`."""
        if fields := variant.get("precision"):
            return StatedPrecision.from_json(fields)
        return StatedPrecision("hand", self.implicit_decimals)

    @property
    def implicit_decimals(self) -> int:
        """The decimals stated for variants that store no `precision`: those from before release 0.3.0."""
        return self.min_decimals

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        """Map each required condition, such as "the slope is not 0", to a mask of shape (variants,)."""
        return {}

    def evaluate_preferences(self, exact_values: Values) -> Mapping[str, Array]:
        """Return masks as `evaluate_conditions` does, for constraints dropped if too few variants pass."""
        return {}

    def list_notes(self) -> Sequence[str]:
        """Return the audit's notes on the spec, for the author."""
        return ()

    def get_placeholders(self, context: VariantContext) -> Mapping[str, Any]:
        """Return the placeholders other than quantities and `given`, such as the scenario's names."""
        return {}

    def get_column_heading(self, context: VariantContext, name: str) -> str:
        """Return the axis label, as plain text, of the column `name`: a key of `data` or a quantity."""
        return self.column_names.get(name, name)

    def exhibits(self, context: VariantContext) -> str:
        """Return HTML for the tables and plots beside the questions, also shown with a custom statement."""
        return ""

    def render_figures(self, context: VariantContext, submitted_values: Mapping[str, float]) -> str:
        """Return HTML for the solution's plots. `submitted_values` maps part names to scalar answers."""
        return ""


def _is_numeric(value: object) -> bool:
    return _is_numeric(value[0]) if isinstance(value, list) and value else isinstance(value, int | float)
