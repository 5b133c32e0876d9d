"""Students who read regression output as text, and work in plain Python. They share no code with the engine.

`python -m tests.engine.software.readers COUNT` marks COUNT variants of each problem, in both layouts.
"""

import math
import re
import sys
from collections import Counter
from html import unescape

import numpy as np
from scipy import stats

from engine.problem import CompiledProblem
from engine.types import Conventions

NUMBER = r"(?:< ?)?-?[\d.]+(?:e[-+]\d+)?|\?|NaN"
LABELS = {
    "r2": r"(?:Multiple R-squared|   R-squared)",
    "adj": r"(?:Adjusted|Adj\.) R-squared",
    "f": "F-statistic",
    "null": "Null deviance",
    "deviance": "Residual deviance",
    "ll": "Log-Likelihood",
    "ll0": "LL-Null",
}


class PrintedOutput:
    def __init__(self, html, variant):
        self.text = unescape("\n".join(re.findall("<samp>(.*?)</samp>", html, re.DOTALL)))
        self.terms, self.given = variant["given"]["terms"], variant["given"]
        self.n = len(next(iter(variant["data"].values())))
        self.k = len(self.terms) - 1
        self.df = self.n - self.k - 1

    def __getattr__(self, name):
        match = re.search(rf"{LABELS[name]}: +({NUMBER})", self.text)
        return match and parse_cell(match[1])

    def read_rows(self, header, count):
        lines = self.text[re.search(header, self.text).end() :].splitlines()[1:]
        rows = [line for line in lines if not line.startswith("---")][:count]
        return [
            [parse_cell(cell) for cell in re.findall(rf"(?<= )({NUMBER})(?= |$)", re.sub(r" \.$", "", row))]
            for row in rows
        ]

    @property
    def table(self):
        return self.read_rows(r"Estimate|std err", self.k + 1)

    @property
    def row(self):
        return self.table[self.terms.index(self.given["term"])]

    @property
    def rse(self):
        return float(re.search(r"[Rr]esidual standard error(?:: |\n)(\S+)", self.text)[1])

    def combine_case(self):
        case, weights = self.given["predict_at"], []
        for term in self.terms[1:]:
            column = next(name for name in case if term.startswith(name))
            weights.append(case[column] if term == column else term == column + case[column])
        return sum(row[0] * weight for row, weight in zip(self.table, [1, *weights], strict=True))


def parse_cell(text):
    return math.nan if text == "?" else float(text.lstrip("< "))


def round_digits(value, digits=3):
    return float(f"{value:.{digits}g}")


def read_anova(output):
    return output.read_rows("Sum Sq|sum_sq", 4)


def read_comparison(output):
    reduced, full = output.read_rows(r"Res\.Df|df_resid", 2)
    return reduced[1], full[1], reduced[0] - full[0]


def compute_partial_f(output):
    reduced, full, extra = read_comparison(output)
    return (reduced - full) / extra / (full / output.df)


def compute_drop(output):
    return output.null - output.deviance if output.null else 2 * (output.ll - output.ll0)


def compute_interval(output, critical):
    return [output.row[0] + sign * critical * output.row[1] for sign in (-1, 1)]


def to_probability(odds):
    return odds / (1 + odds)


PENGUINS = {
    "family": "linear-model",
    "dataset": "penguins",
    "model": "bill_depth ~ bill_length + species + body_mass",
}
CRIME = {"family": "linear-model", "dataset": "state-crime", "model": "violent ~ poverty + graduates + urban"}
VOTES = {
    "family": "logistic-regression",
    "dataset": "election-1996",
    "model": "vote ~ age + education + ideology",
}
# Each problem, with the honest routes to each of its parts. A route takes the output and the stated digits.
PROBLEMS = [
    (
        CRIME,
        {
            "t_statistic": [lambda o, d: o.row[0] / o.row[1]],
            "p_value": [
                lambda o, d: 2 * stats.t.sf(abs(o.row[0] / o.row[1]), o.df),
                lambda o, d: 2 * stats.t.sf(abs(round_digits(o.row[0] / o.row[1], d)), o.df),
            ],
            "coefficient_interval": [
                lambda o, d: compute_interval(o, stats.t.ppf(0.975, o.df)),
                lambda o, d: compute_interval(o, round(stats.t.ppf(0.975, o.df), 3)),
            ],
            "prediction": [lambda o, d: o.combine_case()],
            "sse": [lambda o, d: o.rse**2 * o.df],
            "adj_r_squared": [lambda o, d: 1 - (1 - o.r2) * (o.n - 1) / o.df],
            "f_statistic": [lambda o, d: o.r2 / o.k / (1 - o.r2) * o.df],
        },
    ),
    (
        PENGUINS,
        {
            "standard_errors": [lambda o, d: [row[0] / row[2] for row in o.table]],
            "r_squared": [
                lambda o, d: 1 - (1 - o.adj) * o.df / (o.n - 1),
                lambda o, d: o.f * o.k / (o.f * o.k + o.df),
            ],
        },
    ),
    (
        PENGUINS,
        {
            "coefficient": [lambda o, d: o.row[1] * o.row[2]],
            "sst": [lambda o, d: o.rse**2 * o.df / (1 - o.r2)],
        },
    ),
    (
        CRIME | {"tables": ["anova"]},
        {
            "rse": [
                lambda o, d: read_anova(o)[3][2] ** 0.5,
                lambda o, d: (read_anova(o)[3][1] / o.df) ** 0.5,
            ],
            "r_squared": [lambda o, d: 1 - read_anova(o)[3][1] / sum(row[1] for row in read_anova(o))],
            "anova_f": [lambda o, d: [row[2] / read_anova(o)[3][2] for row in read_anova(o)[:3]]],
        },
    ),
    (
        CRIME | {"tables": ["comparison"], "reduced_model": "violent ~ poverty"},
        {
            "extra_sum": [lambda o, d: read_comparison(o)[0] - read_comparison(o)[1]],
            "partial_f": [lambda o, d: compute_partial_f(o)],
        },
    ),
    (
        VOTES,
        {
            "z_statistic": [lambda o, d: o.row[0] / o.row[1]],
            "odds_ratio": [lambda o, d: math.exp(o.row[0])],
            "odds_ratio_interval": [lambda o, d: [math.exp(limit) for limit in compute_interval(o, 1.96)]],
            "probability": [
                lambda o, d: to_probability(math.exp(o.combine_case())),
                lambda o, d: to_probability(math.exp(round_digits(o.combine_case(), d))),
                lambda o, d: to_probability(round_digits(math.exp(round_digits(o.combine_case(), d)), d)),
            ],
            "deviance_drop": [lambda o, d: compute_drop(o)],
            "aic": [lambda o, d: (o.deviance or -2 * o.ll) + 2 * (o.k + 1)],
        },
    ),
]


def format_answer(value, digits):
    return [f"{cell:.{digits}g}" for cell in value] if isinstance(value, list) else f"{value:.{digits}g}"


def count_verdicts(fields, routes, software, count):
    """Return the number of answers by (kind of answer, part, whether it was marked as it should be)."""
    spec = {"title": "T", "show": "output", "parts": list(routes), **fields}
    problem, cases = CompiledProblem(spec, Conventions(software=software)), []
    for variant in problem.generate_variants(count, np.random.default_rng(2)):
        statement = problem.render_statement(variant)
        output = PrintedOutput(statement.exhibits_html, variant)
        for question in statement.questions:
            part, digits = question.part.name, question.significant_digits
            for route in routes[part]:
                value = route(output, digits)
                cases += [("honest", variant, part, format_answer(value, digits + extra)) for extra in (0, 2)]
            key = np.array(variant["key"][part])
            # The documented margin of a prediction is at least 3% of the intercept.
            is_within_margin = part == "prediction" and 0.1 * abs(key) < 0.03 * abs(output.table[0][0])
            if not is_within_margin and (part != "p_value" or key > 0.001):
                errors = (0 * key, -key, key * 1.101, key * 0.899)
                cases += [("wrong", variant, part, format_answer(value.tolist(), 8)) for value in errors]
    marks = problem.mark_answers(
        [case[1] for case in cases], [{part: answer} for _, _, part, answer in cases]
    )
    return Counter(
        (kind, part, (mark[part].verdict == "correct") == (kind == "honest"))
        for (kind, _, part, _), mark in zip(cases, marks, strict=True)
    )


if __name__ == "__main__":
    totals = Counter()
    for fields, routes in PROBLEMS:
        for software in ("r", "python"):
            for (kind, part, is_expected), number in count_verdicts(
                fields, routes, software, int(sys.argv[1])
            ).items():
                totals[kind, "as expected" if is_expected else f"MARKED WRONGLY: {part}, {software}"] += (
                    number
                )
    for key, number in sorted(totals.items()):
        print(*key, number)
