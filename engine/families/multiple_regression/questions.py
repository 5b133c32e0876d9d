"""Questions on matrix shapes, and on the meaning and significance of coefficients."""

from itertools import product

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices import (
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_false_clause,
    build_true_clause,
)

_HAT_MATRIX = r"X (X^\top X)^{-1} X^\top"
# Each shape is listed twice, so that none is the answer more often than another.
MATRICES = ("B", r"X^\top y", "y", "XB", r"X^\top X", r"(X^\top X)^{-1}", *2 * ("X", r"X^\top", _HAT_MATRIX))

_NO_INTERCEPT = Misconception(
    "intercept_column_forgotten",
    "Forgot the intercept's column",
    "The intercept counts too: it has a column of ones in $X$, and a place in $B$.",
)
_TRANSPOSED = Misconception(
    "rows_and_columns_swapped",
    "Rows and columns swapped",
    "A shape gives the rows first. $X$ has a row for each observation, and $B$ and $y$ are columns.",
)
_OTHERS_IGNORED = Misconception(
    "others_not_held_fixed",
    "Ignores the other predictors",
    "A coefficient compares cases that agree on the other predictors. With those free, the slope differs.",
)
_CAUSAL = Misconception(
    "coefficient_as_cause",
    "Reads a coefficient as a cause",
    "A fit to observed data describes how predictions differ. It does not show what a change would cause.",
)
_REVERSED = Misconception(
    "coefficient_reversed",
    "Reads a coefficient from y to x",
    "A coefficient is the change in the predicted response per unit of the predictor, not the reverse.",
)
_SIZE_FOR_EVIDENCE = Misconception(
    "not_significant",
    "Takes a large p-value for evidence",
    "Only a p-value below the level is evidence against a coefficient of 0, however large the estimate.",
)


def _list_shape_options(context: VariantContext) -> list[OptionDefinition]:
    n, k = int(context["n"]), int(context["k"])
    p = k + 1
    # The correct shape and a distractor. Their Cartesian product makes all dimensions equally frequent.
    correct_shape, incorrect_shape = {
        "X": ((n, p), (p, n) if n % 2 else (n + 1, k)),
        "B": ((p, 1), (k, n)),
        r"X^\top X": ((p, p), (k, k) if n % 2 else (n, n)),
        r"X^\top y": ((p, 1), (1, p)),
        "y": ((n, 1), (1, n)),
        "XB": ((n, 1), (p, p)),
        r"X^\top": ((p, n), (n, p) if n % 2 else (k, 1)),
        r"(X^\top X)^{-1}": ((p, p), (k, 1)),
        _HAT_MATRIX: ((n, n), (p, p) if n % 2 else (p, 1)),
    }[context.given["matrix"]]
    misconceptions = {
        correct_shape[::-1]: _TRANSPOSED,
        tuple(k if side == p else side for side in correct_shape): _NO_INTERCEPT,
    }
    options = {
        shape: misconceptions.get(shape)
        for shape in product(*zip(correct_shape, incorrect_shape, strict=True))
    }
    return [
        OptionDefinition(
            f"{shape[0]}x{shape[1]}",
            r"${{rows}} \times {{columns}}$",
            shape == correct_shape,
            mistake=mistake,
            values={"rows": shape[0], "columns": shape[1]},
        )
        for shape, mistake in options.items()
    ]


SHAPES = SingleChoiceHandler(
    "shapes",
    label="Shape of a matrix",
    skill="multiple-regression",
    prompt=lambda context: rf"The model is written $\hat y = XB$. What shape is ${context.given['matrix']}$?",
    claims=_list_shape_options,
    size=4,
    mistakes=(_NO_INTERCEPT, _TRANSPOSED),
    working=r"$X$ has a row for each of the {{n}} observations, and a column for the intercept and for "
    r"each of the {{k}} predictors. $B$ and $X^\top y$ have one entry for each column of $X$, and $X^\top X$ "
    "has a row and a column for each. $y$ has one entry for each observation. A product has "
    "the rows of its first factor and the columns of its last, and an inverse keeps its shape.",
)

MEANING = build_compound_choice(
    "meaning",
    [
        build_true_clause(
            "predicted", "It is the change in predicted {{y_name}} per unit of {{focus_name}},"
        ),
        build_true_clause(
            "average", "It is the average difference in {{y_name}} for one more unit of {{focus_name}},"
        ),
        build_false_clause(
            "reversed", "It is the change in predicted {{focus_name}} per unit of {{y_name}},", _REVERSED
        ),
        build_false_clause(
            "caused", "It is the change in {{y_name}} that one more unit of {{focus_name}} causes,", _CAUSAL
        ),
    ],
    [
        build_true_clause("fixed", "with the other predictors held fixed."),
        build_true_clause("alike", "among {{cases}} that agree on the other predictors."),
        build_false_clause("free", "with the other predictors left to vary.", _OTHERS_IGNORED),
        build_false_clause("alone", "as a fit to that one predictor alone would give.", _OTHERS_IGNORED),
    ],
    label="Meaning of a coefficient",
    skill="multiple-regression",
    prompt="What does the coefficient of {{focus_name}} mean?",
    working="Take two {{cases}} that differ by one unit in {{focus_name}} and in nothing else. Every other "
    "term of their predictions is the same, so the predictions differ by just this coefficient.",
)


def _list_significance_options(context: VariantContext) -> list[OptionDefinition]:
    return [
        OptionDefinition(
            f"predictor_{index}",
            "{{predictor}}",
            p < 0.05,
            why=f"Its p-value is {{{{p}}}}, which is {'below' if p < 0.05 else 'not below'} 0.05.",
            mistake=_SIZE_FOR_EVIDENCE,
            values={"predictor": name, "p": format_p_value(p)},
        )
        for index, (name, p) in enumerate(
            zip(context["predictor_names"], context["p_values"][1:].tolist(), strict=True)
        )
    ]


def format_p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


SIGNIFICANT = MultipleChoiceHandler(
    "significant",
    label="Significant predictors",
    skill="inference",
    prompt="Which predictors are significant at the 5% level, given the others in the model?",
    claims=_list_significance_options,
    verdicts=("Significant", "Not significant"),
    mistakes=(_SIZE_FOR_EVIDENCE,),
)
