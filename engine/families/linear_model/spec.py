"""The settings of the linear-model family."""

from typing import Annotated, Literal

from pydantic import Field

from engine.families.shared.model_family import ModelSpec, ModelText
from engine.specs import MAX_ROWS, Label

type ObservationRule = Literal["random", "largest_residual", "highest_leverage", "most_influential", "mixed"]


class LinearModelSpec(ModelSpec):
    reduced_model: ModelText | None = Field(
        None, title="Reduced model", description="A second model to compare with, by partial F, AIC or BIC."
    )
    confidence: float = Field(95, ge=50, le=99.9, title="Confidence level", description="In per cent.")
    term: Annotated[str, Field(max_length=400)] = Field(
        "", title="Coefficient asked about", description="As R names it. Empty draws one for each student."
    )
    group: Label | None = Field(
        None, title="Grouping column", description="For parts about groups. Empty takes the first that suits."
    )
    compare_levels: tuple[Label, ...] = Field(
        (),
        max_length=2,
        title="Levels to compare",
        description="Two levels of that column. The first is also the new reference. Empty draws them.",
    )
    predictor: Label | None = Field(
        None,
        title="Numeric predictor",
        description="For parts about a line or a curve. Empty takes the first that suits.",
    )
    percent_increase: float = Field(
        10, ge=1, le=1000, title="Rise in a logged predictor", description="In per cent."
    )
    observation: int | None = Field(
        None,
        ge=1,
        le=MAX_ROWS,
        title="Row asked about",
        description="From 1. Empty chooses one for each student.",
    )
    choose_observation: ObservationRule = Field(
        "random", title="How that row is chosen", description="Mixed picks one of the other rules at random."
    )
