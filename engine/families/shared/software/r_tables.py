"""Output laid out as R's `summary`, `anova` and `table` print it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from engine.families.shared.software.layout import (
    BLANK,
    CellGroup,
    Cells,
    FitValues,
    OutputTable,
    align_columns,
    bind_pattern,
    group_each,
)
from engine.families.shared.software.r_numbers import (
    format_estimates,
    format_p_values,
    format_statistics,
    format_vector,
    format_zapped,
    get_stars,
)
from engine.parsing.model_expressions import quote_name

_LEGEND = ("---", "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1")
_format_counts = bind_pattern("%.0f")
_format_sums = partial(format_zapped, digits=5, min_digits=3)


def _list_coefficient_groups(statistics: str, prefix: str = "") -> list[CellGroup]:
    return [
        CellGroup(
            ("coefficients", "standard_errors"),
            format_estimates,
            ("coefficients", f"{prefix}standard_errors"),
        ),
        CellGroup((statistics,), partial(format_statistics, digits=4), (prefix + statistics,)),
        CellGroup(("p_values",), partial(format_p_values, digits=3), (f"{prefix}p_values",)),
    ]


def _iter_test_table(
    labels: Sequence[str], columns: Mapping[str, Sequence[str]], p_values: Sequence[float]
) -> Iterator[str]:
    """Yield a table whose last column is `p_values`, with stars beside those that are not blank."""
    lines, [*_, texts] = align_columns(labels, columns), columns.values()
    stars = ["" if text == BLANK else get_stars(p) for text, p in zip(texts, p_values, strict=True)]
    padded = ["", *stars, *[""] * (len(labels) - len(stars))]
    yield from (f"{line} {mark}" for line, mark in zip(lines, padded, strict=True))
    yield from _LEGEND if any(stars) else ()


def _iter_coefficients(
    labels: Sequence[str], cells: Cells, get_value: FitValues, letter: str
) -> Iterator[str]:
    width = max(map(len, cells["coefficients"] + cells["standard_errors"]))
    columns = {
        "Estimate": [cell.rjust(width) for cell in cells["coefficients"]],
        "Std. Error": [cell.rjust(width) for cell in cells["standard_errors"]],
        f"{letter} value": cells[f"{letter}_statistics"],
        f"Pr(>|{letter}|)": cells["p_values"],
    }
    yield "Coefficients:"
    yield from _iter_test_table(labels, columns, get_value("p_values"))


class LinearSummary(OutputTable):
    groups = (
        *_list_coefficient_groups("t_statistics"),
        CellGroup(("rse",), lambda values: format_vector([float(f"{values[0]:.4g}")], 7)),
        *group_each(bind_pattern("%.4g"), "r_squared", "adj_r_squared", "f_statistic"),
        CellGroup(("f_p_value",), partial(format_p_values, digits=4)),
        *group_each(_format_counts, "df", "k"),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        quartiles = format_zapped(np.quantile(get_value("residuals"), [0, 0.25, 0.5, 0.75, 1]).tolist(), 4)
        width = max(6, *map(len, quartiles))
        text = {name: texts[0] for name, texts in cells.items()}
        yield from ("> summary(fit)", "", "Call:", f"lm(formula = {self.design.formula.text}, data = d)", "")
        yield "Residuals:"
        for row in (("Min", "1Q", "Median", "3Q", "Max"), quartiles):
            yield " ".join(cell.rjust(width) for cell in row)
        yield ""
        yield from _iter_coefficients(self.design.column_names, cells, get_value, "t")
        yield ""
        yield f"Residual standard error: {text['rse']} on {text['df']} degrees of freedom"
        yield f"Multiple R-squared:  {text['r_squared']},    Adjusted R-squared:  {text['adj_r_squared']}"
        yield (
            f"F-statistic: {text['f_statistic']} on {text['k']} and {text['df']} DF,  p-value: "
            f"{text['f_p_value']}"
        )


class SequentialAnova(OutputTable):
    groups = (
        CellGroup(("anova_df",), _format_counts),
        *group_each(_format_sums, "anova_sums", "anova_mean_squares"),
        CellGroup(("anova_f",), partial(format_statistics, digits=5)),
        CellGroup(("anova_p_values",), partial(format_p_values, digits=4)),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        headings = ("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)")
        columns = {
            heading: cells[group.names[0]] for heading, group in zip(headings, self.groups, strict=True)
        }
        yield from ("> anova(fit)", "Analysis of Variance Table", "")
        yield f"Response: {self.design.formula.response.name}"
        yield from _iter_test_table(
            [*self.design.term_labels, "Residuals"], columns, get_value("anova_p_values")
        )


class ModelComparison(OutputTable):
    groups = (
        *group_each(_format_counts, "df", "extra_df"),
        CellGroup(("reduced_sse", "sse"), _format_sums),
        CellGroup(("extra_sum",), _format_sums),
        CellGroup(("partial_f",), partial(format_statistics, digits=5)),
        CellGroup(("partial_f_p_value",), partial(format_p_values, digits=4)),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        yield from ("> anova(reduced, fit)", "Analysis of Variance Table", "")
        for number, design in enumerate(filter(None, (self.model.reduced_design, self.design)), start=1):
            yield f"Model {number}: {design.formula.text}"
        columns = {
            "Res.Df": [f"{get_value('df') + get_value('extra_df'):.0f}", *cells["df"]],
            "RSS": cells["reduced_sse"] + cells["sse"],
            "Df": ["", *cells["extra_df"]],
            "Sum of Sq": ["", *cells["extra_sum"]],
            "F": ["", *cells["partial_f"]],
            "Pr(>F)": ["", *cells["partial_f_p_value"]],
        }
        yield from _iter_test_table(["1", "2"], columns, [1, get_value("partial_f_p_value")])


class LogisticSummary(OutputTable):
    groups = (
        *_list_coefficient_groups("z_statistics", "_r_"),
        CellGroup(("null_deviance", "deviance"), partial(format_vector, digits=5)),
        CellGroup(("aic",), partial(format_vector, digits=5)),
        *group_each(_format_counts, "df", "df_total"),
    )

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        call = f"glm(formula = {self.design.formula.text}, family = binomial, data = d)"
        yield from ("> summary(fit)", "", "Call:", call, "")
        yield from _iter_coefficients(self.design.column_names, cells, get_value, "z")
        yield from ("", "(Dispersion parameter for binomial family taken to be 1)", "")
        deviances, dfs = cells["null_deviance"] + cells["deviance"], cells["df_total"] + cells["df"]
        width, df_width = (max(map(len, texts)) for texts in (deviances, dfs))
        for label, deviance, df in zip(("Null", "Residual"), deviances, dfs, strict=True):
            yield f"{label:>8} deviance: {deviance:>{width}}  on {df:>{df_width}}  degrees of freedom"
        yield from (f"AIC: {cells['aic'][0]}", "")
        yield f"Number of Fisher Scoring iterations: {get_value('_r_iteration_count'):.0f}"


class ConfusionTable(OutputTable):
    groups = (CellGroup(("confusion_table",), _format_counts),)

    def iter_lines(self, cells: Cells, get_value: FitValues) -> Iterator[str]:
        response, counts = self.design.formula.response, cells["confusion_table"]
        observed = f"d${quote_name(response.columns[0])}" if response.is_column else "fit$y == 1"
        yield f"> table(observed = {observed}, predicted = fitted(fit) > {self.model.threshold:g})"
        labels = [f"  {label}".ljust(len("observed")) for label in self.model.outcomes]
        header, *rows = align_columns(labels, {"FALSE": counts[::2], "TRUE": counts[1::2]})
        yield from (" " * max(map(len, labels)) + "predicted", "observed" + header[len("observed") :], *rows)


LINEAR_TABLES = {"summary": LinearSummary, "anova": SequentialAnova, "comparison": ModelComparison}
LOGISTIC_TABLES = {"summary": LogisticSummary, "confusion": ConfusionTable}
