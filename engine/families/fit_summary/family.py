"""Problems that give a fit's summary statistics without its data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from engine.evaluation.context import VariantContext
from engine.families.shared import goodness_of_fit, mistakes, residuals
from engine.families.shared.scenario_family import ScenarioFamily, ScenarioFamilySpec, build_variants
from engine.quantities import STATISTIC_MARGIN, Array, Mistake, Quantity, Route, Values, bind_inputs
from engine.rendering.number_formatting import format_number
from engine.specs import Between, Number, Share, StrictModel
from engine.text import data_table
from engine.types import Conventions, ProblemError, Variant


class FitStatistics(StrictModel):
    sse: Annotated[Number, Field(ge=0)] | None = Field(None, title="SSE")
    sst: Annotated[Number, Field(gt=0)] | None = Field(None, title="SST")
    r_squared: Share | None = Field(None, title="R²", description="In place of SSE and SST.")
    slope: Number | None = Field(None, title="Slope", description="For r, which takes its sign.")

    @model_validator(mode="after")
    def _validate_statistics(self) -> Self:
        if (self.sse is None, self.sst is None) != (self.r_squared is not None,) * 2:
            raise ValueError("expected either both sse and sst, or r_squared")
        if self.sse and self.sst and self.sse > self.sst:
            raise ValueError(f"a least-squares fit cannot have sse above sst, got {self.sse} > {self.sst}")
        return self


class FitSummarySpec(ScenarioFamilySpec):
    n: Between[Annotated[int, Field(ge=3, le=1_000_000)]] = Field((8, 24), title="Observations")
    k: Between[Annotated[int, Field(ge=1, le=1000)]] | None = Field(
        None,
        title="Predictors",
        description="Not counting the intercept. Empty is 2 to 5, or 1 if r is asked.",
    )
    r_squared: Between[Share] = Field((0.35, 0.9), title="Strength of fit", description="The range of R².")
    given: FitStatistics | None = Field(None, title="Fixed figures", description="In place of a draw.")


class _AnovaCell(NamedTuple):
    quantity: str
    working: str


_CELLS = (
    _AnovaCell("ssr", r"$$\mathrm{SSR} = \mathrm{SST} - \mathrm{SSE} = {{sst}} - {{sse}} = {{ssr}}$$"),
    _AnovaCell("sse", r"$$\mathrm{SSE} = \mathrm{SST} - \mathrm{SSR} = {{sst}} - {{ssr}} = {{sse}}$$"),
    _AnovaCell("sst", r"$$\mathrm{SST} = \mathrm{SSR} + \mathrm{SSE} = {{ssr}} + {{sse}} = {{sst}}$$"),
    _AnovaCell("k", "The degrees of freedom add up to the total: ${{df_total}} - {{df}} = {{k}}$."),
    _AnovaCell("df", "The degrees of freedom add up to the total: ${{df_total}} - {{k}} = {{df}}$."),
    _AnovaCell("msr", r"Divide the sum of squares by its degrees of freedom: ${{ssr}} / {{k}} = {{msr}}$."),
    _AnovaCell(
        "error_variance",
        r"Divide the sum of squares by its degrees of freedom: ${{sse}} / {{df}} = {{error_variance}}$.",
    ),
    _AnovaCell("f", r"$F$ is the ratio of the two mean squares: ${{msr}} / {{error_variance}} = {{f}}$."),
)
_CELL_INDICES = {cell.quantity: index for index, cell in enumerate(_CELLS)}


def _select_missing_cell(missing: Array, **by_cell: Array) -> Array:
    """Return the array in `by_cell` for the cell at index `missing`, or NaN if that cell has none."""
    return np.select([missing == _CELL_INDICES[name] for name in by_cell], list(by_cell.values()), np.nan)


MISSING_CELL = Quantity(
    "missing_cell",
    bind_inputs(
        ["missing", *_CELL_INDICES],
        lambda missing, *cells: _select_missing_cell(missing, **dict(zip(_CELL_INDICES, cells, strict=True))),
    ),
    label="Missing cell of the ANOVA table",
    skill="r-squared",
    prompt="Find the value marked **?** in the table.",
    working=lambda context: context.render(_CELLS[int(context["missing"])].working),
    working_inputs=(),
    routes=(
        Route(
            lambda missing, msr, error_variance, f, k, df: _select_missing_cell(
                missing, ssr=msr * k, sse=error_variance * df, msr=f * error_variance, error_variance=msr / f
            )
        ),
    ),
    mistakes=(
        Mistake(
            "rows_do_not_add_up",
            "Added and subtracted the wrong rows",
            lambda missing, ssr, sse, sst, k, df, df_total: _select_missing_cell(
                missing, ssr=sst + sse, sse=sst + ssr, sst=np.abs(ssr - sse), k=df_total + df, df=df_total + k
            ),
            "The regression row and the residual row add up to the total row.",
        ),
        Mistake(
            "wrong_degrees_of_freedom",
            "Another row's degrees of freedom",
            lambda missing, ssr, sse, df_total: _select_missing_cell(
                missing, msr=ssr / df_total, error_variance=sse / df_total
            ),
            "A mean square divides by the degrees of freedom in its own row.",
        ),
        mistakes.RATIO_INVERTED.bind_formula(
            lambda missing, f: _select_missing_cell(missing, f=1 / f),
            "The ratio is upside down: the regression's mean square goes on top.",
        ),
        Mistake(
            "sums_for_mean_squares",
            "F from the sums of squares",
            lambda missing, ssr, sse: _select_missing_cell(missing, f=ssr / sse),
            "$F$ compares the mean squares, not the sums of squares.",
        ),
    ),
    bounds=residuals.NON_NEGATIVE,
)


def _build_cell_quantity(name: str) -> Quantity:
    """Return the input `name` as a quantity, with follow-through if it is the missing cell."""
    carried = bind_inputs(
        ["missing", "missing_cell", f"given_{name}"],
        lambda missing, submitted, given: np.where(missing == _CELL_INDICES[name], submitted, given),
    )
    return Quantity(
        name, bind_inputs([f"given_{name}"], lambda given: given), routes=(Route(carried, ("missing_cell",)),)
    )


_FROM_SUMS = (
    _build_cell_quantity("sse"),
    _build_cell_quantity("sst"),
    Quantity(
        "ssr",
        lambda sst, sse: sst - sse,
        label="SSR",
        skill="r-squared",
        prompt="Find the explained sum of squares, SSR.",
        working=_CELLS[0].working,
        bounds=residuals.NON_NEGATIVE,
        margin=STATISTIC_MARGIN,
    ),
    replace(
        goodness_of_fit.R_SQUARED,
        routes=(Route(lambda ssr, sst: ssr / sst),),
    ),
    replace(
        goodness_of_fit.ADJUSTED_R_SQUARED,
        routes=(*goodness_of_fit.ADJUSTED_R_SQUARED.routes, goodness_of_fit.FROM_VARIANCES),
    ),
    residuals.RSE,
    Quantity("msr", lambda ssr, k: ssr / k),
    Quantity("f", lambda msr, error_variance: msr / error_variance),
    MISSING_CELL,
)
_FROM_R_SQUARED = (
    Quantity("r_squared", lambda given_r_squared: given_r_squared),
    goodness_of_fit.ADJUSTED_R_SQUARED,
)

_SUMS_TEXT = (
    r". The squared residuals sum to $\mathrm{SSE} = {{sse}}$, "
    r"and the squared deviations from the mean to $\mathrm{SST} = {{sst}}$."
)


class FitSummaryFamily(ScenarioFamily[FitSummarySpec]):
    """Shows an ANOVA table, R², or SSE and SST, depending on the requested parts."""

    name = "fit-summary"
    label = "Fit summary"
    summary = "Find R², adjusted R², r or a cell of an ANOVA table from a fit's summary figures."
    spec_class = FitSummarySpec
    default_parts: tuple[str, ...] = ("r_squared", "adj_r_squared")

    def __init__(self, spec: FitSummarySpec, conventions: Conventions) -> None:
        super().__init__(spec, conventions)
        self.is_fixed = spec.given is not None
        if spec.given and spec.given.r_squared is not None:
            self.default_parts = ("adj_r_squared",)
        elif spec.given and "n" not in spec.model_fields_set:
            self.default_parts = ("r_squared",)
        self.shows_sums = (
            spec.given.sst is not None if spec.given else not {"r", "adj_r_squared"} >= {*self.asked}
        )
        self.k = spec.k or ((1, 1) if "r" in self.asked else (2, 5))
        if "r" in self.asked and self.k != (1, 1):
            raise ProblemError(("k", f"the part r requires k = 1, got {list(self.k)}"))
        if "r" in self.asked and spec.given and spec.given.slope is None:
            raise ProblemError(("given.slope", "the part r requires a slope, which sets its sign"))
        if spec.n[0 if self.is_fixed else 1] < self.k[0] + 2:
            raise ProblemError(
                ("n", f"too few rows: a fit with k = {self.k[0]} needs {self.k[0] + 2} or more")
            )

    def declare(self) -> Sequence[Quantity]:
        shared = (*goodness_of_fit.ADJUSTMENT, *residuals.DEGREES_OF_FREEDOM, goodness_of_fit.CORRELATION)
        if not self.shows_sums:
            return (
                *(step for step in shared if step.name not in ("variance_y", "error_variance")),
                *_FROM_R_SQUARED,
            )
        mean_squares = (
            step.exclude_mistakes("mae_for_rmse") for step in residuals.build_mean_squares(self.conventions)
        )
        return (*_FROM_SUMS, *shared, *mean_squares)

    def sample(self, count: int, rng: np.random.Generator) -> list[Variant]:
        spec, settings = self.spec, self.sample_settings(count, rng)
        statistics: dict[str, Any]
        if spec.given:
            fixed = {"n": spec.n[0], "k": self.k[0], **spec.given.model_dump(exclude_none=True)}
            statistics = {name: [value] * count for name, value in fixed.items()}
            settings = settings if spec.scenario else [{} for _ in settings]
        else:
            statistics = self._sample_statistics(settings, rng)
        if "missing_cell" in self.asked:
            statistics["missing"] = rng.integers(0, len(_CELLS), count)
        return build_variants(settings, **statistics)

    def _sample_statistics(
        self, settings: list[dict[str, Any]], rng: np.random.Generator
    ) -> dict[str, Array]:
        count, (min_n, max_n) = len(settings), self.spec.n
        k = rng.integers(self.k[0], min(self.k[1], max_n - 2) + 1, count)
        n = rng.integers(np.maximum(min_n, k + 2), max_n + 1)
        statistics: dict[str, Array] = {"n": n, "k": k}
        r_squared = rng.uniform(*self.spec.r_squared, count)
        if not self.shows_sums:
            statistics["r_squared"] = r_squared.round(max(2, min(self.spec.decimals, 3)))
        elif "missing_cell" in self.asked:  # integer mean squares keep the table exact
            sse = rng.integers(3, 30, count) * (n - k - 1)
            msr = np.maximum(1, np.rint(sse * r_squared / np.maximum(1 - r_squared, 0.001) / k)).astype(int)
            statistics |= {"sse": sse, "sst": sse + msr * k}
        else:
            sst = rng.integers(2, 12, count) * n * 5
            statistics |= {"sse": np.rint(sst * (1 - r_squared)).astype(int), "sst": sst}
        if "r" in self.asked:
            lower, upper = np.array([self.get_scenario(setting).x.slope for setting in settings]).T
            statistics["slope"] = rng.uniform(lower, upper, count).round(2)
        return statistics

    def get_inputs(self, variant: Variant) -> Mapping[str, Any]:
        given = variant["given"]
        statistics = ("sse", "sst") if self.shows_sums else ("r_squared",)
        return {
            **{f"given_{name}": given[name] for name in statistics},
            "n": given["n"],
            "k": given["k"],
            "slope": given["slope"] if "r" in self.asked else 1,
            "missing": given["missing"] if "missing_cell" in self.asked else 0,
        }

    def evaluate_conditions(self, exact_values: Values) -> Mapping[str, Array]:
        return {"the fit is not perfect": exact_values["sse"] > 0} if "missing_cell" in self.asked else {}

    def text(self, context: VariantContext) -> str:
        is_plain = self.is_fixed and not self.spec.scenario
        text = "A regression predicts $y$" if is_plain else "{{who}} predicts {{y_name}} by regression"
        if "missing_cell" in self.asked:
            text += ". One value in the analysis of variance table has been lost."
        else:
            if not {"r_squared", "ssr"} >= {*self.asked}:
                text += " from $k = {{k}}$ predictor" + "s" * (context["k"] > 1)
                text += ", with data on $n = {{n}}$ " + ("observations" if is_plain else "{{cases}}")
            text += _SUMS_TEXT if self.shows_sums else ". The fit has $R^2 = {{r_squared}}$."
        return text + " The slope is $b_1 = {{slope}}$." * ("r" in self.asked)

    def exhibits(self, context: VariantContext) -> str:
        if "missing_cell" not in self.asked:
            return ""

        def format_cell(name: str) -> str:
            if _CELL_INDICES.get(name) == context["missing"]:
                return "?"
            return format_number(
                round(context[name], max(2, context.batch.precision.digits))
                if name in ("msr", "error_variance", "f")
                else context[name]
            )

        columns: dict[str, Sequence[str | None]] = {
            "Source": ["Regression", "Residual", "Total"],
            "Sum of squares": [format_cell("ssr"), format_cell("sse"), format_cell("sst")],
            "df": [format_cell("k"), format_cell("df"), format_cell("df_total")],
            "Mean square": [format_cell("msr"), format_cell("error_variance"), None],
            "F": [format_cell("f"), None, None],
        }
        return data_table(columns, caption="Analysis of variance", row_headers=True, total_row=True)
