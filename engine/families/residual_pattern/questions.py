"""Questions, options and explanations for residual patterns and distribution shapes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from engine.evaluation.context import VariantContext
from engine.families.residual_pattern.patterns import PATTERNS, SHAPES
from engine.parts.handlers.choices import Misconception, OptionDefinition, SingleChoiceHandler
from engine.parts.handlers.choices.base import VariantDependent


class DiagnosisOption(NamedTuple):
    value: str  # the submitted form value
    text: str
    why: str


def _get_pattern_name(context: VariantContext) -> str:
    return list(PATTERNS)[int(context["pattern_index"])]


def _get_shape_name(context: VariantContext) -> str:
    return list(SHAPES)[int(context["shape_index"])]


_PATTERN_OPTIONS = {
    "none": DiagnosisOption(
        "none",
        "No pattern",
        "With no pattern, both plots show a level band of even width around zero, with no point far from it.",
    ),
    "curve": DiagnosisOption(
        "curve",
        "A curve",
        "In a curve, the residuals bend against the fitted values: one sign at both ends, the other between.",
    ),
    "funnel": DiagnosisOption(
        "funnel",
        "A funnel",
        "In a funnel, the residuals are tight at one end of the fitted "
        "values and widely spread at the other.",
    ),
    "autocorrelation": DiagnosisOption(
        "autocorrelation",
        "Autocorrelation",
        "With autocorrelation, each residual stays near the one before, so the plot in order of collection "
        "wanders in long runs above and below zero.",
    ),
    "outlier": DiagnosisOption(
        "outlier",
        "An outlier",
        "An outlier is a single point far from a band that holds all the others.",
    ),
}
_ASSUMPTIONS = {
    "none": DiagnosisOption(
        "no_doubt",
        "None of these is put in doubt",
        "Only an even, patternless band leaves every assumption standing, and even that proves none of them.",
    ),
    "curve": DiagnosisOption(
        "linearity",
        "The relationship is a straight line",
        "Linearity fails when the residuals curve: the line is then too high "
        "in some places and too low in others.",
    ),
    "funnel": DiagnosisOption(
        "constant_variance",
        "The errors have constant variance",
        "Constant variance fails when the residuals form a funnel. The slope stays unbiased, "
        "but its standard error and the intervals are wrong.",
    ),
    "autocorrelation": DiagnosisOption(
        "independence",
        "The errors are independent",
        "Independence fails when one residual predicts the next. The usual "
        "standard errors then cannot be trusted.",
    ),
    "outlier": DiagnosisOption(
        "normality",
        "The errors are normally distributed",
        "Normality is in doubt when a residual lies many standard deviations out, "
        "which a normal error almost never does.",
    ),
}
_REMEDIES = {
    "none": DiagnosisOption(
        "keep",
        "Keep the model and use it as it stands",
        "The model can stand only if its residuals show nothing left to explain.",
    ),
    "curve": DiagnosisOption(
        "polynomial",
        "Add the square of the predictor to the model",
        "A squared term lets the fit bend, so it is the remedy for a curve.",
    ),
    "funnel": DiagnosisOption(
        "weights",
        "Use weights, or robust standard errors",
        "Weights give the noisier points less say, and robust standard errors allow for them. Either "
        "is a remedy for a funnel. "
        "Where the spread grows with the fitted value, a log of the response often works too.",
    ),
    "autocorrelation": DiagnosisOption(
        "dependence",
        "Model how each error depends on the last",
        "A time-series model for the errors is the remedy for autocorrelation.",
    ),
    "outlier": DiagnosisOption(
        "investigate",
        "Check one record, and refit without it to compare",
        "An outlier calls for a look at its record. Drop it only if it is a mistake, or report both fits.",
    ),
}
_SHAPES = {
    "normal": DiagnosisOption(
        "normal",
        "Close to normal",
        "Normal residuals follow the line of a Q-Q plot, and their histogram is a symmetric bell.",
    ),
    "right_skew": DiagnosisOption(
        "right_skew",
        "Skewed to the right",
        "With right skew the long tail is on the high side, and a Q-Q plot "
        "bends up, above its line at both ends.",
    ),
    "left_skew": DiagnosisOption(
        "left_skew",
        "Skewed to the left",
        "With left skew the long tail is on the low side, and a Q-Q plot "
        "bends down, below its line at both ends.",
    ),
    "heavy_tails": DiagnosisOption(
        "heavy_tails",
        "Heavy tails: both are too long",
        "Heavy tails give a sharp peak with stragglers on both sides. "
        "A Q-Q plot drops below its line on the left and climbs above it on the right.",
    ),
    "light_tails": DiagnosisOption(
        "light_tails",
        "Light tails: both are too short",
        "Light tails give a flat histogram that stops short, and a Q-Q plot that levels off at both ends.",
    ),
}
_NO_REMEDY = DiagnosisOption(
    "keep",
    "Carry on: the slope's interval can be trusted",
    "Symmetric residuals with no stragglers, whether normal or "
    "light-tailed, leave the slope's interval sound.",
)
_SHAPE_REMEDIES = {
    "normal": _NO_REMEDY,
    "right_skew": DiagnosisOption(
        "log",
        "Try the logarithm of the response instead",
        "A logarithm pulls in high values, so it suits a long tail on the right.",
    ),
    "left_skew": DiagnosisOption(
        "square",
        "Try a higher power of the response instead",
        "A power above 1 stretches high values apart, so it suits a long tail on the left.",
    ),
    "heavy_tails": DiagnosisOption(
        "robust",
        "Fit robustly, to resist extremes on both sides",
        "Neither a log nor a power shortens both tails at once, so heavy tails call for a robust fit.",
    ),
    "light_tails": _NO_REMEDY,
}

_MISSED = Misconception(
    "missed_pattern",
    "Missed a pattern",
    "Look again at the level of the residuals, at their spread, at their order and at any stray point.",
)
_MISREAD = Misconception(
    "misread_pattern",
    "Named a pattern that is not there",
    "Recall what that pattern looks like, and which of the two plots would show it.",
)
_SKEW_REVERSED = Misconception(
    "skew_reversed",
    "Skew named after the wrong side",
    "Skew is named after the side with the long tail, not the side with the peak.",
)
_MISREAD_SHAPE = Misconception(
    "misread_shape",
    "Misread the distribution",
    "Take each tail in turn: does it reach further than a normal one would, or less far?",
)
_WRONG_ASSUMPTION = Misconception(
    "wrong_assumption",
    "Another pattern's assumption",
    "Ask what the plots would look like if that were the answer, and compare.",
)
_WRONG_REMEDY = Misconception(
    "wrong_remedy",
    "Another pattern's remedy",
    "Ask which fault that step would cure, and whether you can see that fault here.",
)


def _build_options(
    entries: Mapping[str, DiagnosisOption],
    get_feature_name: Callable[[VariantContext], str],
    mistake: Callable[[str], VariantDependent[Misconception]],
) -> list[OptionDefinition]:
    def build_option(entry: DiagnosisOption) -> OptionDefinition:
        return OptionDefinition(
            entry.value,
            entry.text,
            lambda context: entries[get_feature_name(context)] is entry,
            why=entry.why,
            mistake=mistake(entry.value),
        )

    return [build_option(entry) for entry in dict.fromkeys(entries.values())]


def _build_follow_through(
    part: str, entries: Mapping[str, DiagnosisOption]
) -> Callable[[VariantContext], str | None]:
    """Return a follow-through function for `part`. "none" and "normal" earn none: they are trivial."""

    def find_follow_through_option(context: VariantContext) -> str | None:
        submitted_name = str(context.answers.get(part)).strip().casefold()
        return (
            entries[submitted_name].value
            if submitted_name in entries and submitted_name not in ("none", "normal")
            else None
        )

    return find_follow_through_option


def _build_shape_mistake_selector(picked: str) -> Callable[[VariantContext], Misconception]:
    return lambda context: (
        _SKEW_REVERSED
        if {picked, _get_shape_name(context)} == {"left_skew", "right_skew"}
        else _MISREAD_SHAPE
    )


PATTERN_QUESTIONS = (
    SingleChoiceHandler(
        "pattern",
        label="Residual pattern",
        skill="residual-plots",
        prompt="What do the residuals show?",
        claims=_build_options(
            _PATTERN_OPTIONS, _get_pattern_name, lambda picked: _MISSED if picked == "none" else _MISREAD
        ),
        named=True,
        shuffle=False,
    ),
    SingleChoiceHandler(
        "assumption",
        label="Assumption at stake",
        skill="assumptions",
        prompt="Which assumption of the model do the plots put in doubt?",
        claims=_build_options(_ASSUMPTIONS, _get_pattern_name, lambda _: _WRONG_ASSUMPTION),
        follows=_build_follow_through("pattern", _ASSUMPTIONS),
        named=True,
    ),
    SingleChoiceHandler(
        "remedy",
        label="Remedy",
        skill="assumptions",
        prompt="What is the best next step?",
        claims=_build_options(_REMEDIES, _get_pattern_name, lambda _: _WRONG_REMEDY),
        follows=_build_follow_through("pattern", _REMEDIES),
        named=True,
    ),
)
SHAPE_QUESTIONS = (
    SingleChoiceHandler(
        "shape",
        label="Shape of the residuals",
        skill="residual-plots",
        prompt="How are the residuals distributed?",
        claims=_build_options(_SHAPES, _get_shape_name, _build_shape_mistake_selector),
        mistakes=(_SKEW_REVERSED, _MISREAD_SHAPE),
        named=True,
        shuffle=False,
    ),
    SingleChoiceHandler(
        "shape_remedy",
        label="Remedy for the shape",
        skill="assumptions",
        prompt="What is the best next step?",
        claims=_build_options(_SHAPE_REMEDIES, _get_shape_name, lambda _: _WRONG_REMEDY),
        follows=_build_follow_through("shape", _SHAPE_REMEDIES),
        named=True,
    ),
)
