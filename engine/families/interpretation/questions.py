"""Questions on the meaning of a fit's statistics."""

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices import Misconception, ShortTextHandler
from engine.parts.handlers.choices.option_builders import (
    build_compound_choice,
    build_false_clause,
    build_given_predicate,
    build_opposite_clauses,
    build_true_clause,
)

UNITS_IGNORED = Misconception(
    "y_not_converted",
    "Left y in its scaled units",
    "The slope is in the units in which $y$ is recorded. Check what one such unit is worth.",
)
X_STEP = Misconception(
    "x_in_wrong_units",
    "x in the wrong units",
    "The slope goes with a rise of 1 in $x$ as it is recorded. Check what one such unit is worth.",
)
COEFFICIENTS_EXCHANGED = Misconception(
    "coefficients_exchanged",
    "Slope and intercept exchanged",
    "The slope multiplies $x$ and is a rate of change. The intercept stands alone and is a level.",
)
SIGN_IGNORED = Misconception(
    "slope_sign_misread", "Misread the slope's sign", "The sign of the slope says which way the line runs."
)
EVERY_CASE = Misconception(
    "slope_as_certain",
    "Took the slope to hold for every case",
    "The line describes averages. Single cases scatter around it, so nothing is certain for any one of them.",
)
INTERCEPT_AS_SUMMARY = Misconception(
    "intercept_as_summary",
    "Took the intercept for a summary of y",
    "The intercept is one point on the line. Put $x = 0$ into the equation and see what is left.",
)
RANGE_IGNORED = Misconception(
    "range_of_data_ignored",
    "Overlooked the range of the data",
    "Compare that value of $x$ with the lowest and highest values in the data.",
)
ACCURACY = Misconception(
    "r_squared_as_accuracy",
    "Read R² as accuracy",
    "$R^2$ does not count cases or correct predictions. It compares two sums of squares.",
)
WRONG_SHARE = Misconception(
    "wrong_share_for_r_squared",
    "Took 1 − R² or r for R²",
    "That percentage is not $R^2$. Keep $R^2$, $1 - R^2$ and $r$ apart.",
)
RESIDUAL_SIGN = Misconception(
    "residual_sign_misread",
    "Misread the sign of a residual",
    r"Start from $e = y - \hat y$, and ask which of the observed and predicted values is the larger.",
)
FIT_OVERINTERPRETED = Misconception(
    "fit_as_licence",
    "Trusted R² or n beyond what they show",
    "A close fit or a large sample describes the data at hand. Neither settles this question.",
)
CAUSATION = Misconception(
    "design_ignored",
    "Overlooked how the data were collected",
    "Ask whether anything besides $x$ could differ systematically between cases with low and high $x$.",
)

SLOPE_MEANING = build_compound_choice(
    "slope_meaning",
    [
        build_true_clause("average", "When {{x_name}} rises by {{x_step}}, {{y_name}} is on average"),
        build_true_clause(
            "predicted", "For each rise of {{x_step}} in {{x_name}}, the predicted {{y_name}} is"
        ),
        build_false_clause(
            "always", "When {{x_name}} rises by {{x_step}}, {{y_name}} is in each case", EVERY_CASE
        ),
        build_false_clause(
            "observed", "For each rise of {{x_step}} in {{x_name}}, the actual {{y_name}} is", EVERY_CASE
        ),
        build_false_clause(
            "percent", "For each rise of 1 per cent in {{x_name}}, the predicted {{y_name}} is", X_STEP
        ),
        build_false_clause(
            "x_unscaled",
            "When {{x_name}} rises by {{x_step_unscaled}}, {{y_name}} is on average",
            X_STEP,
            lambda context: context["x_scale"] != 1,
        ),
    ],
    [
        build_true_clause("slope", "{{y_step}} {{direction}}."),
        build_false_clause(
            "unscaled", "{{y_step_unscaled}} {{direction}}.", UNITS_IGNORED, lambda s: s["y_scale"] != 1
        ),
        build_false_clause("intercept", "{{y_intercept_size}} {{direction}}.", COEFFICIENTS_EXCHANGED),
        build_false_clause("reversed", "{{y_step}} {{opposite}}.", SIGN_IGNORED),
    ],
    label="Meaning of the slope",
    skill="interpretation",
    prompt="What does the slope say?",
    working=r"The slope, {{slope}}, is the change in $\hat y$ when $x$ rises by 1. With the units put in, "
    "a rise of {{x_step}} makes the prediction {{y_step}} {{direction}}. That holds on average: individual "
    "{{cases}} lie above and below the line.",
)


def _is_in_range(context: VariantContext, x: float) -> bool:
    return context.given["x_low"] <= x <= context.given["x_high"]


INTERCEPT_MEANING = build_compound_choice(
    "intercept_meaning",
    [
        build_true_clause("predicted", "It is the predicted {{y_name}} where {{x_name}} is 0."),
        build_true_clause("height", "It is the height of the fitted line where $x = 0$."),
        build_true_clause("mean_at_zero", "It estimates the mean of $y$ where $x = 0$."),
        build_false_clause("mean", "It estimates the mean of $y$ over all the data.", INTERCEPT_AS_SUMMARY),
        build_false_clause(
            "crossing", "It is the value of $x$ where the line has $y = 0$.", INTERCEPT_AS_SUMMARY
        ),
        build_false_clause(
            "rate", "It is the change in predicted {{y_name}} per unit of {{x_name}}.", COEFFICIENTS_EXCHANGED
        ),
    ],
    build_opposite_clauses(
        lambda context: _is_in_range(context, 0),
        RANGE_IGNORED,
        covered="Given the range of the data, it has a practical meaning.",
        uncovered="Given the range of the data, it only positions the line.",
    ),
    label="Meaning of the intercept",
    skill="interpretation",
    prompt="What does the intercept say?",
    working=lambda context: (
        "At $x = 0$ only the intercept is left, so the line predicts {{y_intercept}}. In the data, "
        "{{x_name}} runs from {{x_span}}. "
        + (
            "That includes 0, so the intercept describes real {{cases}}."
            if _is_in_range(context, 0)
            else "That leaves out 0, so the intercept is an extrapolation. It is needed to position the "
            "line, but it describes none of these {{cases}}."
        )
    ),
)

R_SQUARED_MEANING = build_compound_choice(
    "r_squared_meaning",
    [
        build_true_clause("explained", "About {{explained_percent}}%"),
        build_false_clause("unexplained", "About {{unexplained_percent}}%", WRONG_SHARE),
        build_false_clause("correlation", "About {{r_percent}}%", WRONG_SHARE),
    ],
    [
        build_true_clause("variation", "of the variation in {{y_name}} is explained by the line."),
        build_true_clause("error", r"of the squared error of guessing $\bar y$ is removed by the line."),
        build_true_clause("total", "of SST is accounted for by {{x_name}}."),
        build_false_clause("accurate", "of the line's predictions of {{y_name}} are accurate.", ACCURACY),
        build_false_clause("on_line", "of the {{cases}} in the data lie on the fitted line.", ACCURACY),
        build_false_clause(
            "chance", "of further {{cases}} will be predicted correctly by the line.", ACCURACY
        ),
    ],
    label="Meaning of R²",
    skill="r-squared",
    prompt="What does $R^2$ say?",
    working=r"$R^2 = 1 - \text{SSE}/\text{SST}$ compares the squared errors of the line with those of always "
    r"guessing $\bar y$. Here the line removes {{explained_percent}}% of that variation in {{y_name}} and "
    "leaves {{unexplained_percent}}%. It is not a success rate: the line may miss every single point.",
)


def _is_above(context: VariantContext) -> bool:
    return context.given["other_residual"] > 0


RESIDUAL_MEANING = build_compound_choice(
    "residual_meaning",
    build_opposite_clauses(
        _is_above,
        RESIDUAL_SIGN,
        above="Its point lies above the line,",
        below="Its point lies below the line,",
    ),
    build_opposite_clauses(
        _is_above,
        RESIDUAL_SIGN,
        under="and the line underpredicts its {{y_name}}.",
        over="and the line overpredicts its {{y_name}}.",
    ),
    label="Meaning of a residual",
    skill="prediction",
    prompt=lambda context: (
        ("Another" if "residual" in context.family.asked else "One")
        + r" {{case}} has a residual, $y - \hat y$, of {{other_residual}}. What does that say?"
    ),
    working=lambda context: (
        r"$e = y - \hat y$ is positive, so the observed value is larger than the prediction. The point lies "
        "above the line, and the line underpredicts."
        if _is_above(context)
        else r"$e = y - \hat y$ is negative, so the observed value is smaller than the prediction. The point "
        "lies below the line, and the line overpredicts."
    ),
)


def _is_interpolation(context: VariantContext) -> bool:
    return _is_in_range(context, context.given["x_new"])


EXTRAPOLATION = build_compound_choice(
    "extrapolation",
    build_opposite_clauses(
        _is_interpolation,
        RANGE_IGNORED,
        supported="Yes, the data support it.",
        unsupported="No, that would be risky.",
    ),
    [
        build_true_clause("range", "What matters is the range of $x$ that the data cover."),
        build_true_clause("similar", "What matters is whether similar values of $x$ were seen."),
        build_false_clause("fit", "What matters is whether $R^2$ is close enough to 1.", FIT_OVERINTERPRETED),
        build_false_clause(
            "size", "What matters is the number of cases that the data hold.", FIT_OVERINTERPRETED
        ),
    ],
    label="Extrapolation",
    skill="interpretation",
    prompt="Suppose that the residuals show no pattern. Is it reasonable to use the line to estimate the "
    "mean {{y_name}} where {{x_name}} is {{x_new_amount}}?",
    working=lambda context: (
        "The data run from $x = {{x_low}}$ to $x = {{x_high}}$, and the estimate is for $x = {{x_new}}$. "
        + (
            "That is interpolation: the line has been checked against cases on both sides."
            if _is_interpolation(context)
            else "That is extrapolation. The relationship may bend or level off out there, and no $R^2$ or "
            "sample size can rule that out."
        )
    ),
)

_is_experiment = build_given_predicate("design", "experiment")

CAUSE = build_compound_choice(
    "causation",
    build_opposite_clauses(
        _is_experiment,
        CAUSATION,
        causal="Yes, that is a fair conclusion.",
        associated="No, they show only a link.",
    ),
    [
        build_true_clause("assignment", "What matters is how each case got its value of $x$."),
        build_true_clause("lurking", "What matters is whether other variables could drive both."),
        build_false_clause("fit", "What matters is how close $R^2$ comes to 1.", FIT_OVERINTERPRETED),
        build_false_clause(
            "p_value",
            "What matters is whether the $p$-value of the slope is small enough.",
            FIT_OVERINTERPRETED,
        ),
    ],
    label="Correlation and causation",
    skill="interpretation",
    prompt=lambda context: (
        (
            "Suppose that each {{case}} was assigned a value of {{x_name}} at random. "
            if _is_experiment(context)
            else "Suppose that the {{cases}} were sampled at random, and their {{x_name}} was recorded. "
        )
        + "The slope has $p < 0.001$. Do these data alone show that {{x_name}} affects {{y_name}}?"
    ),
    working=lambda context: (
        "Random assignment leaves no room for a third variable, such as {{lurking}}, to "
        "differ systematically with {{x_name}}, so a clear slope is evidence of an effect."
        if _is_experiment(context)
        else "Random sampling is not random assignment, so the data are observational. A third variable, "
        "such as {{lurking}}, could be tied to both {{x_name}} and {{y_name}}. An effect may well exist, but "
        "no $R^2$ or $p$-value shows it by itself."
    ),
)

SUMMARY = ShortTextHandler(
    "summary",
    label="Summary in words",
    skill="interpretation",
    prompt="In two or three sentences, and with units, tell someone who knows no statistics what this fit "
    "shows.",
    working="When {{x_name}} rises by {{x_step}}, {{y_name}} is on average {{y_step}} {{direction}}. "
    "This accounts for about {{explained_percent}}% of the variation in {{y_name}} between these {{cases}}. "
    "It applies from {{x_span}}, and the fit does not by itself show cause and effect.",
)

QUESTIONS = (
    SLOPE_MEANING,
    INTERCEPT_MEANING,
    R_SQUARED_MEANING,
    RESIDUAL_MEANING,
    EXTRAPOLATION,
    CAUSE,
    SUMMARY,
)
