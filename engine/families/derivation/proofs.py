"""The lines of each derivation. Variants store line names, so these must not change."""

from typing import NamedTuple

from engine.parts.handlers.choices import Misconception

CHAIN_RULE = Misconception(
    "chain_rule_slip",
    "Slipped in the chain rule",
    "Differentiate the square, and then multiply by the derivative of what is inside the bracket.",
)
SUMS = Misconception(
    "sum_algebra_slip",
    "Slipped in handling a sum",
    r"Take the sums term by term. A constant added $n$ times is $n$ times the constant, and $\sum x^2$ is "
    r"not $(\sum x)^2$.",
)
REARRANGING = Misconception(
    "rearranging_slip",
    "Slipped in rearranging an equation",
    "Do the same to both sides, one operation at a time, and watch the signs.",
)
MATRICES = Misconception(
    "matrix_algebra_slip",
    "Slipped in matrix algebra",
    r"Check the shapes. $X$ is not square, so it has no inverse, and the order of a product matters.",
)
EXPECTATIONS = Misconception(
    "expectation_slip",
    "Slipped in taking an expectation",
    r"Sort out what is random. $f$ and $m$ are constants, while $\hat f$ and $\varepsilon$ vary.",
)


class ProofLine(NamedTuple):
    name: str
    expression: str
    justification: str  # how this line follows from the previous one
    distractors: tuple[str, ...] = ()  # incorrect versions; append only, as variants store indices
    mistake: Misconception | None = None


class ProofDefinition(NamedTuple):
    goal: str
    lines: tuple[ProofLine, ...]


_LINE = ProofDefinition(
    r"The least-squares line $\hat y = b_0 + b_1 x$ makes the sum of squared residuals as small as possible.",
    (
        ProofLine("loss", r"$\text{SSE} = \sum (y - b_0 - b_1 x)^2$", "Write down what is to be minimised."),
        ProofLine(
            "derivatives",
            r"The derivatives are $-2\sum (y - b_0 - b_1 x)$ and $-2\sum x(y - b_0 - b_1 x)$",
            "Differentiate with respect to $b_0$, and then $b_1$.",
            (
                r"The derivatives are $+2\sum (y - b_0 - b_1 x)$ and $+2\sum x(y - b_0 - b_1 x)$",
                r"The derivatives are $-2\sum (y - b_0 - b_1 x)$ and $-2\sum y(y - b_0 - b_1 x)$",
                r"The derivatives are $+2\sum (y - b_0 - b_1 x)$ and $+2\sum y(y - b_0 - b_1 x)$",
            ),
            CHAIN_RULE,
        ),
        ProofLine(
            "normal_equations",
            r"$\sum y = n b_0 + b_1 \sum x$ and $\sum xy = b_0 \sum x + b_1 \sum x^2$",
            "Set both derivatives to zero and split the sums. These are the normal equations.",
            (
                r"$\sum y = b_0 + b_1 \sum x$ and $\sum xy = b_0 \sum x + b_1 \sum x^2$",
                r"$\sum y = n b_0 + b_1 \sum x$ and $\sum xy = b_0 \sum x + b_1 (\sum x)^2$",
                r"$\sum y = b_0 + b_1 \sum x$ and $\sum xy = b_0 \sum x + b_1 (\sum x)^2$",
            ),
            SUMS,
        ),
        ProofLine(
            "intercept",
            r"$b_0 = \bar y - b_1 \bar x$",
            "Divide the first normal equation by $n$, and solve it for $b_0$.",
            (r"$b_0 = \bar y + b_1 \bar x$", r"$b_0 = \bar x - b_1 \bar y$", r"$b_0 = \bar x + b_1 \bar y$"),
            REARRANGING,
        ),
        ProofLine(
            "substituted",
            r"$\sum xy - n \bar x \bar y = b_1 (\sum x^2 - n \bar x^2)$",
            r"Put that into the second normal equation, use $\sum x = n \bar x$, and collect the terms in "
            "$b_1$.",
            (
                r"$\sum xy + n \bar x \bar y = b_1 (\sum x^2 + n \bar x^2)$",
                r"$\sum xy - n \bar x \bar y = b_1 (\sum x^2 + n \bar x^2)$",
                r"$\sum xy + n \bar x \bar y = b_1 (\sum x^2 - n \bar x^2)$",
            ),
            REARRANGING,
        ),
        ProofLine(
            "slope",
            r"$b_1 = S_{xy} / S_{xx}$",
            "Recognise the shortcut forms of the two sums, and divide.",
            (r"$b_1 = S_{xx} / S_{xy}$", r"$b_1 = S_{xy} / S_{yy}$", r"$b_1 = S_{yy} / S_{xy}$"),
            REARRANGING,
        ),
        ProofLine(
            "line",
            r"The line is $\hat y = \bar y + (S_{xy} / S_{xx})(x - \bar x)$",
            r"Put both coefficients into $\hat y = b_0 + b_1 x$.",
        ),
    ),
)

_ORIGIN = ProofDefinition(
    r"A line through the origin, $\hat y = b_1 x$, is to be fitted by least squares.",
    (
        ProofLine("loss", r"$\text{SSE} = \sum (y - b_1 x)^2$", "Write down what is to be minimised."),
        ProofLine(
            "derivative",
            r"The derivative is $-2\sum x(y - b_1 x)$",
            "Differentiate with respect to $b_1$.",
            (
                r"The derivative is $+2\sum x(y - b_1 x)$",
                r"The derivative is $-2\sum y(y - b_1 x)$",
                r"The derivative is $+2\sum y(y - b_1 x)$",
            ),
            CHAIN_RULE,
        ),
        ProofLine(
            "stationary", r"$\sum x(y - b_1 x) = 0$", "Set the derivative to zero, and divide by $-2$."
        ),
        ProofLine(
            "normal_equation",
            r"$\sum xy = b_1 \sum x^2$",
            "Multiply out and split the sum.",
            (
                r"$\sum xy = b_1 (\sum x)^2$",
                r"$\sum y = b_1 \sum x^2$",
                r"$\sum y = b_1 (\sum x)^2$",
            ),
            SUMS,
        ),
        ProofLine(
            "slope",
            r"$b_1 = \sum xy / \sum x^2$",
            "Divide. With no intercept, no means are subtracted.",
            (r"$b_1 = \sum x^2 / \sum xy$", r"$b_1 = \sum xy / \sum y^2$", r"$b_1 = \sum y^2 / \sum xy$"),
            REARRANGING,
        ),
        ProofLine(
            "line", r"The line is $\hat y = (\sum xy / \sum x^2)\,x$", r"Put that into $\hat y = b_1 x$."
        ),
    ),
)

_MATRIX = ProofDefinition(
    r"In matrix form the fitted values are $XB$, where $X$ has a row for each case and $B$ holds the "
    "coefficients. Least squares chooses $B$.",
    (
        ProofLine(
            "loss",
            r"$\text{SSE} = (y - XB)^\top (y - XB)$",
            "Write the sum of squared residuals as a product.",
        ),
        ProofLine(
            "expanded",
            r"$\text{SSE} = y^\top y - 2 B^\top X^\top y + B^\top X^\top X B$",
            "Multiply out. The two middle terms are the same number.",
            (
                r"$\text{SSE} = y^\top y + 2 B^\top X^\top y + B^\top X^\top X B$",
                r"$\text{SSE} = y^\top y - 2 B^\top X^\top y + B^\top X X^\top B$",
                r"$\text{SSE} = y^\top y + 2 B^\top X^\top y + B^\top X X^\top B$",
            ),
            MATRICES,
        ),
        ProofLine(
            "gradient",
            r"The gradient is $-2 X^\top y + 2 X^\top X B$",
            "Differentiate with respect to $B$.",
            (
                r"The gradient is $-2 X^\top y + X^\top X B$",
                r"The gradient is $-2 X y^\top + 2 X^\top X B$",
                r"The gradient is $-2 X y^\top + X^\top X B$",
            ),
            MATRICES,
        ),
        ProofLine(
            "normal_equations",
            r"$X^\top X B = X^\top y$",
            "Set the gradient to zero, for the normal equations.",
        ),
        ProofLine(
            "coefficients",
            r"$B = (X^\top X)^{-1} X^\top y$",
            "Multiply on the left by the inverse, which exists unless the columns of $X$ are collinear.",
            (
                r"$B = (X X^\top)^{-1} X^\top y$",
                r"$B = X^\top y (X^\top X)^{-1}$",
                r"$B = X^\top y (X X^\top)^{-1}$",
            ),
            MATRICES,
        ),
    ),
)

_DECOMPOSITION = ProofDefinition(
    r"A new observation is $y = f + \varepsilon$, where the noise has mean 0 and variance $\sigma^2$. A "
    r"model fitted to a separate random sample predicts $\hat f$, whose mean is $m$. Its expected squared "
    r"error, $E[(y - \hat f)^2]$, is to be split into parts.",
    (
        ProofLine(
            "substituted",
            r"$E[(y - \hat f)^2] = E[(f - \hat f + \varepsilon)^2]$",
            r"Substitute $y = f + \varepsilon$.",
        ),
        ProofLine(
            "expanded",
            r"$E[(f - \hat f)^2] + 2E[(f - \hat f)\varepsilon] + E[\varepsilon^2]$",
            "Expand the square, keeping the noise apart.",
            (
                r"$E[(f - \hat f)^2] + 2E[(f + \hat f)\varepsilon] + E[\varepsilon^2]$",
                r"$E[(f - \hat f)^2] + 2E[(f - \hat f)\varepsilon] + E[\varepsilon]^2$",
                r"$E[(f - \hat f)^2] + 2E[(f + \hat f)\varepsilon] + E[\varepsilon]^2$",
            ),
            EXPECTATIONS,
        ),
        ProofLine(
            "noise",
            r"$E[(f - \hat f)^2] + \sigma^2$",
            "The new noise has mean 0 and is independent of the fit, so the cross term vanishes.",
            (
                r"$E[(f - \hat f)^2] + \sigma$",
                r"$(E[f - \hat f])^2 + \sigma^2$",
                r"$(E[f - \hat f])^2 + \sigma$",
            ),
            EXPECTATIONS,
        ),
        ProofLine(
            "centred", r"$E[((f - m) + (m - \hat f))^2] + \sigma^2$", "Add and subtract the mean prediction."
        ),
        ProofLine(
            "expanded_again",
            r"$(f - m)^2 + 2(f - m)E[m - \hat f]$ ${} + E[(m - \hat f)^2] + \sigma^2$",
            "Expand again. $f - m$ is a constant, so it comes out of the expectation.",
        ),
        ProofLine(
            "named",
            r"$\text{bias}^2 + \text{variance} + \sigma^2$",
            r"$E[m - \hat f] = 0$ by the definition of $m$, so this cross term vanishes too.",
            (
                r"$\text{bias} + \text{variance} + \sigma^2$",
                r"$\text{bias}^2 + \text{variance}^2 + \sigma^2$",
                r"$\text{bias} + \text{variance}^2 + \sigma^2$",
            ),
            EXPECTATIONS,
        ),
    ),
)

BASIC_PROOFS = {"line": _LINE, "origin": _ORIGIN, "matrix": _MATRIX, "bias-variance": _DECOMPOSITION}
