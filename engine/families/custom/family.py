"""Problems defined entirely by the author's variables, conditions and formulas."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from engine.evaluation.context import VariantContext
from engine.families.base import Family
from engine.parts.handlers.base import PartHandler
from engine.quantities import Quantity
from engine.specs import Between, ProblemSpec
from engine.text import data_table, render_inline
from engine.types import Conventions, Variant

MAX_ROWS = 200
_MIN_DOWNLOAD_ROWS = 13


class CustomSpec(ProblemSpec):
    rows: Between[Annotated[int, Field(ge=2, le=MAX_ROWS)]] = Field(
        (5, 5), title="Rows", description="The length of the table, if any variable is a column."
    )


class CustomFamily(Family[CustomSpec]):
    """An empty family: `engine.authored` adds the author's variables and parts."""

    name = "custom"
    label = "Your own"
    summary = "Your own wording, random variables, formulas and questions."
    spec_class = CustomSpec
    is_fixed = True  # until a random variable is added

    def __init__(self, spec: CustomSpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.max_row_count = spec.rows[1]
        self.has_download = spec.rows[0] >= _MIN_DOWNLOAD_ROWS

    def declare(self) -> Sequence[Quantity | PartHandler]:
        return ()

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        return [{"data": {}, "given": {}} for _ in range(count)]

    def text(self, context: VariantContext) -> str:
        return ""

    def exhibits(self, context: VariantContext) -> str:
        columns = [
            (render_inline(variable.heading or variable.name, context), context.data[variable.name])
            for variable in self.spec.variables
            if variable.name in context.data
        ]
        return data_table(columns) if columns else ""
