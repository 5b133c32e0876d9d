"""Output laid out as statsmodels prints it, with more digits where it would show fewer than three."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import zip_longest

import scipy

from engine.families.shared.software.layout import (
    BLANK,
    CellGroup,
    Cells,
    FittedModel,
    FitValues,
    OutputTable,
    align_columns,
    bind_pattern,
    group_each,
)
from engine.families.shared.software.python_names import PythonFormula
from engine.families.shared.software.r_numbers import get_exponent

_WIDTH = 78
_CELL_WIDTHS = (11, 11, 11, 11, 12, 12)
_format_counts = bind_pattern("%.0f")


def _format_estimates(values: Sequence[float], decimals: int, min_digits: int = 3) -> list[str]:
    return [
        f"{value:.{max(decimals, min_digits - 1 - get_exponent(value))}f}"
        if 1e-4 <= abs(value) < 1e4
        else f"{value:.{decimals}g}"
        for value in values
    ]


def _format_r_squared(values: Sequence[float]) -> list[str]:
    """Keep two digits in both R² and 1 − R², from which F is worked out."""
    return [f"{value:.{max(3, 1 - get_exponent(min(abs(value), 1 - value)))}f}" for value in values]


def _format_frame_column(values: Sequence[float], smallest: float = 1e-4) -> list[str]:
    """Format a column as pandas does: six decimals, or scientific notation for an extreme value."""
    is_extreme = any(0 < abs(value) < smallest or abs(value) > 1e6 for value in values)
    return [f"{value:.6e}" if is_extreme else f"{value:.6f}" for value in values]


def _list_coefficient_groups(statistics: str) -> list[CellGroup]:
    return [
        CellGroup(("coefficients",), partial(_format_estimates, decimals=4)),
        CellGroup(("standard_errors",), partial(_format_estimates, decimals=3)),
        CellGroup((statistics,), partial(_format_estimates, decimals=3, min_digits=0)),
        CellGroup(("p_values",), bind_pattern("%.3f")),
    ]


class _StatsmodelsTable(OutputTable):
    @cached_property
    def formula(self) -> PythonFormula:
        return PythonFormula(self.design)

    def iter_heading(self, model: str, left: dict[str, str], right: dict[str, str]) -> Iterator[str]:
        left = {"Dep. Variable": self.formula.format_response(), "Model": model, **left}
        width = max(37, *(len(label + text) + 2 for label, text in left.items()))
        yield ">>> print(fit.summary())"
        yield f"{model} Regression Results".center(_WIDTH)
        yield "=" * (width + 41)
        for first, second in zip_longest(left.items(), right.items()):
            yield "   ".join(
                f"{item[0]}:{item[1]:>{size - len(item[0]) - 1}}" if item else " " * size
                for item, size in ((first, width), (second, 38))
            )

    def iter_coefficients(
        self, cells: Cells, get_value: FitValues, letter: str, critical: float
    ) -> Iterator[str]:
        labels = self.formula.list_column_names()
        asks_interval = "coefficient_interval" in self.model.withheld_names
        names = ("coefficients", "standard_errors", f"{letter}_statistics", "p_values")
        rows = [["coef", "std err", letter, f"P>|{letter}|", "[0.025", "0.975]"]]
        for estimate, error, *texts in zip(
            *map(get_value, names[:2]), *(cells[name] for name in names), strict=True
        ):
            limits = _format_estimates([estimate - critical * error, estimate + critical * error], 3, 0)
            # The limits would give away a blank estimate or standard error, or an interval that is asked.
            rows.append([*texts, *([BLANK] * 2 if BLANK in texts[:2] or asks_interval else limits)])
        width = max(10, *map(len, labels))
        header, *lines = (
            label.ljust(width) + "".join(map(str.rjust, row, _CELL_WIDTHS, strict=True))
            for label, row in zip(("", *labels), rows, strict=True)
        )
        yield from ("=" * len(header), header, "-" * len(header), *lines, "=" * len(header))


class LinearSummary(_StatsmodelsTable):
    groups: Sequence[CellGroup] = (
        *_list_coefficient_groups("t_statistics"),
        *group_each(_format_r_squared, "r_squared", "adj_r_squared"),
        *group_each(bind_pattern("%#.4g"), "f_statistic"),
        CellGroup(("f_p_value",), bind_pattern("%#.3g")),
        CellGroup(("rse",), bind_pattern("%.6g")),
        *group_each(_format_counts, "df", "k"),
    )

    def __init__(self, model: FittedModel) -> None:
        super().__init__(model)
        # statsmodels' own AIC must follow from these digits as exactly as it is marked.
        pattern = "%#.5g" if model.withheld_names.isdisjoint(("aic", "bic")) else "%.4f"
        self.groups = (*self.groups, CellGroup(("log_likelihood",), bind_pattern(pattern)))

    def _format_criterion(self, name: str, value: float) -> str:
        return BLANK if name in self.model.withheld_names else f"{value:#.4g}"

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        text = {name: texts[0] for name, texts in cells.items()}
        suffix = "" if self.design.formula.has_intercept else " (uncentered)"
        left = {
            "Method": "Least Squares",
            "No. Observations": f"{get_value('n'):.0f}",
            "Df Residuals": text["df"],
            "Df Model": text["k"],
            "Covariance Type": "nonrobust",
        }
        right = {
            f"R-squared{suffix}": text["r_squared"],
            f"Adj. R-squared{suffix}": text["adj_r_squared"],
            "F-statistic": text["f_statistic"],
            "Prob (F-statistic)": text["f_p_value"],
            "Log-Likelihood": text["log_likelihood"],
            "AIC": self._format_criterion("aic", get_value("aic") - 2),
            "BIC": self._format_criterion("bic", get_value("bic") - math.log(get_value("n"))),
        }
        yield from self.iter_heading("OLS", left, right)
        yield from self.iter_coefficients(
            cells, get_value, "t", scipy.special.stdtrit(get_value("df"), 0.975)
        )
        yield from ("", ">>> print(fit.scale ** 0.5)  # the residual standard error", text["rse"])


class SequentialAnova(_StatsmodelsTable):
    groups = (
        CellGroup(("anova_df",), bind_pattern("%.1f")),
        *group_each(_format_frame_column, "anova_sums", "anova_mean_squares", "anova_f"),
        CellGroup(("anova_p_values",), partial(_format_frame_column, smallest=1e-6)),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        labels = [*self.formula.list_term_labels(), "Residual"]
        columns = {
            heading: [*cells[group.names[0]], "NaN"][: len(labels)]
            for heading, group in zip(("df", "sum_sq", "mean_sq", "F", "PR(>F)"), self.groups, strict=True)
        }
        yield ">>> print(sm.stats.anova_lm(fit))"
        yield from align_columns(labels, columns, gap=2)


class ModelComparison(_StatsmodelsTable):
    groups = (
        *group_each(_format_counts, "df", "extra_df"),
        CellGroup(("reduced_sse", "sse"), _format_frame_column),
        *group_each(_format_frame_column, "extra_sum", "partial_f"),
        CellGroup(("partial_f_p_value",), partial(_format_frame_column, smallest=1e-6)),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        df, extra_df = (text if text == BLANK else f"{text}.0" for text in cells["df"] + cells["extra_df"])
        columns = {
            "df_resid": [f"{get_value('df') + get_value('extra_df'):.1f}", df],
            "ssr": cells["reduced_sse"] + cells["sse"],
            "df_diff": ["0.0", extra_df],
            "ss_diff": ["NaN", *cells["extra_sum"]],
            "F": ["NaN", *cells["partial_f"]],
            "Pr(>F)": ["NaN", *cells["partial_f_p_value"]],
        }
        yield ">>> print(sm.stats.anova_lm(reduced, fit))"
        yield from align_columns(["0", "1"], columns, gap=2)


class LogisticSummary(_StatsmodelsTable):
    groups = (
        *_list_coefficient_groups("z_statistics"),
        *group_each(bind_pattern("%#.4g"), "pseudo_r_squared", "deviance_p_value"),
        *group_each(bind_pattern("%#.5g"), "log_likelihood", "null_log_likelihood"),
        *group_each(_format_counts, "df", "k"),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        text = {name: texts[0] for name, texts in cells.items()}
        left = {"Method": "MLE", "converged": "True", "Covariance Type": "nonrobust"}
        right = {
            "No. Observations": f"{get_value('n'):.0f}",
            "Df Residuals": text["df"],
            "Df Model": text["k"],
            "Pseudo R-squ.": text["pseudo_r_squared"],
            "Log-Likelihood": text["log_likelihood"],
            "LL-Null": text["null_log_likelihood"],
            "LLR p-value": text["deviance_p_value"],
        }
        yield from self.iter_heading("Logit", left, right)
        yield from self.iter_coefficients(cells, get_value, "z", scipy.special.ndtri(0.975))


class ConfusionTable(_StatsmodelsTable):
    groups = (CellGroup(("confusion_table",), _format_counts),)

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        counts = cells["confusion_table"]
        labels = [label.ljust(len("predicted")) for label in self.model.outcomes]
        header, *rows = align_columns(labels, {"False": counts[::2], "True": counts[1::2]}, gap=2)
        yield (
            ">>> print(pd.crosstab(observed, predicted))  # predicted is fit.predict() > "
            f"{self.model.threshold:g}"
        )
        yield from ("predicted" + header[len("predicted") :], "observed", *rows)


LINEAR_TABLES = {"summary": LinearSummary, "anova": SequentialAnova, "comparison": ModelComparison}
LOGISTIC_TABLES = {"summary": LogisticSummary, "confusion": ConfusionTable}
