"""Code that reads a student's download and fits the model, in R and in Python."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from engine.families.shared.software.layout import FittedModel
from engine.families.shared.software.python_names import PythonFormula, build_identifiers, quote_string
from engine.parsing.model_expressions import quote_name
from engine.types import Software

_FILE_COMMENT = "# Save the download as data.csv, or change the name here."
# The download puts an apostrophe before these, so that a spreadsheet does not run the text as a formula.
_GUARDED = re.compile(r'(^|;)[ "]*[-=+@＝＋－＠]')
# R or pandas reads these as logical, missing or numeric values.
_AMBIGUOUS_LEVEL = re.compile(r"t|f|true|false|none|null|inf|<na>|[^a-z].*", re.IGNORECASE)

type TextLevels = Mapping[str, Sequence[str]]


def render_starter_code(
    model: FittedModel, columns: Sequence[str], levels: TextLevels, first: Software
) -> str:
    """Return HTML for both languages. `columns` are the download's first; `levels` are those of its text."""
    blocks = [
        f'<details class="part-more starter-code"><summary>Starter code for {label}</summary>'
        '<pre class="software-output" '
        f'tabindex="0"><code>{escape("\n".join(lines), False)}</code></pre></details>'
        for label, lines in (
            ("R", _iter_r(model, columns, levels)),
            ("Python", _iter_python(model, columns, levels)),
        )
    ]
    return "".join(blocks if first == "r" else reversed(blocks))


def _has_ambiguous_levels(levels: TextLevels) -> bool:
    return any(_AMBIGUOUS_LEVEL.fullmatch(level) for labels in levels.values() for level in labels)


def _iter_r(model: FittedModel, columns: Sequence[str], levels: TextLevels) -> Iterator[str]:
    is_text = _has_ambiguous_levels(levels)
    options = ", check.names = FALSE" * any(
        quote_name(name) != name or not name.isascii() for name in columns
    )
    options += ', colClasses = "character"' * is_text
    yield _FILE_COMMENT
    yield f'd <- read.csv("data.csv", fileEncoding = "UTF-8-BOM"{options})'
    for position, name in enumerate(columns, start=1):
        column = f"d${quote_name(name)}"
        if _GUARDED.search(name):
            yield f"names(d)[{position}] <- {quote_string(name)}"
        if name in levels:
            values = f'sub("^\'", "", {column})' if any(map(_GUARDED.match, levels[name])) else column
            yield f"{column} <- factor({values}, levels = c({', '.join(map(quote_string, levels[name]))}))"
        elif is_text:
            yield f"{column} <- as.numeric({column})"
    function, family = ("glm", " family = binomial,") if model.is_logistic else ("lm", "")
    for name, design in (("fit", model.design), ("reduced", model.reduced_design)):
        if design:
            yield f"{name} <- {function}({design.formula.text},{family} data = d)"
    yield "print(summary(fit), digits = 6)"


def _iter_python(model: FittedModel, columns: Sequence[str], levels: TextLevels) -> Iterator[str]:
    identifiers, response = build_identifiers(columns), model.design.formula.response
    options = ""
    if _has_ambiguous_levels(levels):
        types = ", ".join(f"{position}: str" for position, name in enumerate(columns) if name in levels)
        options = f", keep_default_na=False, dtype={{{types}}}"
    yield from ("import numpy as np", "import pandas as pd", "import statsmodels.formula.api as smf", "")
    yield _FILE_COMMENT
    yield f'd = pd.read_csv("data.csv"{options})'
    for position, (name, identifier) in enumerate(identifiers.items()):
        column = f'd["{identifier}"]'
        if identifier != name:
            source = f"d.columns[{position}]" if _GUARDED.search(name) else quote_string(name)
            yield f'd = d.rename(columns={{{source}: "{identifier}"}})'
        if name in levels:
            values = f'{column}.str.removeprefix("\'")' if any(map(_GUARDED.match, levels[name])) else column
            if model.is_logistic and response.columns == (name,):
                yield f"{column} = ({values} == {quote_string(levels[name][1])}).astype(int)"
            else:
                yield f"{column} = pd.Categorical({values}, [{', '.join(map(quote_string, levels[name]))}])"
    for name, design in (("fit", model.design), ("reduced", model.reduced_design)):
        if design:
            formula = quote_string(PythonFormula(design, identifiers).format_formula())
            yield f"{name} = smf.{'logit' if model.is_logistic else 'ols'}({formula}, data=d).fit()"
    yield "print(fit.summary())"
    yield 'print(fit.params, fit.bse, sep="\\n")  # with more digits'
