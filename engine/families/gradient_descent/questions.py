"""Questions on the learning rate."""

from collections.abc import Callable

from engine.evaluation.context import VariantContext
from engine.parts.handlers.choices import (
    MatchingHandler,
    MatchingPair,
    Misconception,
    MultipleChoiceHandler,
    OptionDefinition,
    SingleChoiceHandler,
)
from engine.parts.handlers.choices.option_builders import build_fact_options

RUN_NAMES = "ABC"
# The range of rate × J″ for each way in which the slope can move, and for each run of the loss plot.
BEHAVIOUR_RANGES = {"direct": (0.2, 0.75), "alternating": (1.25, 1.75), "diverging": (2.3, 3.2)}
RUN_RANGES = {"small": (0.015, 0.03), "suitable": (0.25, 0.45), "large": (2.02, 2.04)}

_RATE_MISJUDGED = Misconception(
    "learning_rate_misjudged",
    "Misjudged the learning rate",
    "Compare the first step with the distance to the best slope. Does it fall short, overshoot, or "
    "overshoot by more than that distance?",
)
_UPHILL = Misconception(
    "stepped_uphill", "Stepped up the gradient", "The gradient points uphill, so a step subtracts it."
)


def _build_behaviour_predicate(name: str) -> Callable[[VariantContext], bool]:
    def has_behaviour(context: VariantContext) -> bool:
        multiplier = context["multiplier"]
        return name == ("direct" if multiplier > 0 else "alternating" if multiplier > -1 else "diverging")

    return has_behaviour


BEHAVIOUR = SingleChoiceHandler(
    "behaviour",
    label="Where the steps lead",
    skill="gradient-descent",
    prompt=r"If the steps go on with $\alpha = {{rate}}$, what does $b_1$ do?",
    claims=[
        *(
            OptionDefinition(name, text, _build_behaviour_predicate(name), mistake=_RATE_MISJUDGED)
            for name, text in [
                ("direct", "It stays on one side of the best slope, and closes in."),
                ("alternating", "It jumps to and fro across the best slope, and closes in."),
                ("diverging", "It jumps to and fro across the best slope, and moves away."),
            ]
        ),
        OptionDefinition(
            "receding", "It stays on one side of the best slope, and moves away.", mistake=_UPHILL
        ),
    ],
    working=r"The best slope is $\sum xy / \sum x^2 = {{optimum}}$. Each step multiplies the distance to it "
    r"by $1 - \alpha J'' = 1 - {{rate}} \times {{curvature}} = {{multiplier}}$. A negative factor changes "
    "the side, and one beyond $-1$ increases the distance.",
)

_RUN_VERDICTS = {
    "small": ("The rate is too small", "The loss falls, but is still far from its minimum at the end."),
    "suitable": ("The rate is suitable", "The loss falls quickly, and levels off at its minimum."),
    "large": (
        "The rate is too large",
        "Each step overshoots the minimum by more than the last, so the loss grows.",
    ),
}
RUNS = MatchingHandler(
    "runs",
    label="Reading loss curves",
    skill="gradient-descent",
    prompt="What does each run say about its learning rate?",
    pairs=lambda context: [
        MatchingPair(name, f"Run {name}", *_RUN_VERDICTS[list(RUN_RANGES)[rank]])
        for name, rank in zip(RUN_NAMES, context.given["run_ranks"], strict=True)
    ],
    shuffle_rows=False,
)

FACTS = MultipleChoiceHandler(
    "facts",
    label="Facts about gradient descent",
    skill="gradient-descent",
    prompt="Which of these statements about gradient descent on squared error are true?",
    size=4,
    claims=[
        *build_fact_options(
            "sign",
            "Where the derivative in a coefficient is positive, a step lowers that coefficient.",
            "Where the derivative in a coefficient is positive, a step raises that coefficient.",
            "The loss rises in the direction of the gradient, so a step goes the other way.",
            _UPHILL,
        ),
        *build_fact_options(
            "convex",
            "With a suitable rate, it reaches the least-squares line from any start.",
            "With a suitable rate, it may stop at a local minimum after a poor start.",
            "The squared error of a linear model is a bowl, with no minimum but the lowest.",
        ),
        *build_fact_options(
            "steps",
            "With a fixed rate that converges, the steps shorten near the minimum.",
            "With a fixed rate that converges, the steps keep one length to the end.",
            "A step is the rate times the gradient, and the gradient falls to 0.",
        ),
        *build_fact_options(
            "growing",
            "A loss that grows at each step calls for a smaller rate.",
            "A loss that grows at each step calls for a larger rate.",
            "The steps are overshooting the minimum, and landing higher on the other side.",
            _RATE_MISJUDGED,
        ),
        *build_fact_options(
            "factor",
            "Halving the loss and doubling the rate gives the same steps.",
            "Halving the loss and halving the rate gives the same steps.",
            "Halving the loss halves its gradient. This is why books can differ over the factor of 2.",
        ),
        *build_fact_options(
            "scaling",
            "Predictors on similar scales tend to make it converge sooner.",
            "Predictors on unlike scales tend to make it converge sooner.",
            "The steepest direction limits the rate, and progress along the flattest is then slow.",
        ),
    ],
)
