"""Derivations of other estimates, and of properties of least squares. Variants store the line names."""

from engine.families.derivation.proofs import (
    CHAIN_RULE,
    EXPECTATIONS,
    MATRICES,
    REARRANGING,
    SUMS,
    ProofDefinition,
    ProofLine,
)
from engine.parts.handlers.choices import Misconception

LOGARITHMS = Misconception(
    "logarithm_slip",
    "Slipped in handling a logarithm",
    "A logarithm turns a product into a sum, and an exponential undoes it.",
)


def _build_line(
    name: str, template: str, justification: str, mistake: Misconception, *slots: tuple[str, str]
) -> ProofLine:
    """Return a line whose `template` has two %s, each filled from a (right, wrong) pair in `slots`.

    The distractors are the other three combinations, so that the right line has no more in common with them.
    """
    expression, *distractors = (template % (first, second) for first in slots[0] for second in slots[1])
    return ProofLine(name, expression, justification, tuple(distractors), mistake)


_MEAN = ProofDefinition(
    r"A model with no predictor, $\hat y = c$, is to be fitted by least squares.",
    (
        ProofLine("loss", r"$\text{SSE} = \sum (y - c)^2$", "Write down what is to be minimised."),
        _build_line(
            "derivative",
            r"The derivative is $%s2\sum %s(y - c)$",
            "Differentiate with respect to $c$.",
            CHAIN_RULE,
            ("-", "+"),
            ("", "y"),
        ),
        ProofLine("stationary", r"$\sum (y - c) = 0$", "Set the derivative to zero, and divide by $-2$."),
        _build_line(
            "split",
            r"$\sum y %s %sc = 0$",
            "Split the sum. The constant is added $n$ times.",
            SUMS,
            ("-", "+"),
            ("n", ""),
        ),
        ProofLine(
            "estimate", r"The best constant is the mean of the responses, $c = \bar y$", "Solve for $c$."
        ),
    ),
)

_RIDGE = ProofDefinition(
    r"With $x$ and $y$ centred, ridge regression fits $\hat y = b_1 x$ under a penalty $\lambda b_1^2$.",
    (
        ProofLine(
            "loss", r"$L = \sum (y - b_1 x)^2 + \lambda b_1^2$", "Add the penalty to the squared errors."
        ),
        _build_line(
            "derivative",
            r"The derivative is $%s2\sum x(y - b_1 x) + %s\lambda b_1$",
            "Differentiate with respect to $b_1$.",
            CHAIN_RULE,
            ("-", "+"),
            ("2", ""),
        ),
        _build_line(
            "stationary",
            r"$-S_{xy} %s b_1 S_{%s} + \lambda b_1 = 0$",
            "Set it to zero, halve it, and split the sum. The data are centred, so the sums are $S_{xy}$ "
            "and $S_{xx}$.",
            SUMS,
            ("+", "-"),
            ("xx", "yy"),
        ),
        _build_line(
            "collected",
            r"$b_1 (S_{xx} %s \lambda) = %sS_{xy}$",
            "Collect the terms in $b_1$.",
            REARRANGING,
            ("+", "-"),
            ("", "-"),
        ),
        ProofLine(
            "slope",
            r"The ridge estimate of the slope is $b_1 = S_{xy} / (S_{xx} + \lambda)$",
            "Divide. The penalty shrinks the slope towards 0.",
        ),
    ),
)

_WEIGHTED = ProofDefinition(
    r"A line through the origin, $\hat y = b_1 x$, is to be fitted with a weight $w$ on each squared "
    "residual.",
    (
        ProofLine("loss", r"$L = \sum w(y - b_1 x)^2$", "Write down what is to be minimised."),
        _build_line(
            "derivative",
            r"The derivative is $%s2\sum w%s(y - b_1 x)$",
            "Differentiate with respect to $b_1$.",
            CHAIN_RULE,
            ("-", "+"),
            ("x", "y"),
        ),
        ProofLine(
            "stationary", r"$\sum wx(y - b_1 x) = 0$", "Set the derivative to zero, and divide by $-2$."
        ),
        _build_line(
            "normal_equation",
            r"$\sum %sxy = b_1 \sum %sx^2$",
            "Multiply out and split the sum.",
            SUMS,
            ("w", ""),
            ("w", "w^2"),
        ),
        ProofLine(
            "slope",
            r"The weighted slope is $b_1 = \sum wxy / \sum wx^2$",
            "Divide. Equal weights give ordinary least squares.",
        ),
    ),
)

_UNBIASED = ProofDefinition(
    r"In the model $y = \beta_0 + \beta_1 x + \varepsilon$, each $x$ is fixed and each error has mean 0. "
    r"Write $u = x - \bar x$. The least-squares slope is to be shown unbiased.",
    (
        ProofLine(
            "linear",
            r"$b_1 = \sum u\,y / S_{xx}$",
            r"Start from the slope. $\bar y$ drops out, as $\sum u = 0$.",
        ),
        ProofLine(
            "substituted",
            r"$b_1 = \sum u(\beta_0 + \beta_1 x + \varepsilon) / S_{xx}$",
            "Put in the model for $y$.",
        ),
        _build_line(
            "split",
            r"$b_1 = (\beta_0 %s + \beta_1 \sum %s + \sum u\varepsilon) / S_{xx}$",
            "Split the sum, and take out the constants.",
            SUMS,
            (r"\sum u", "n"),
            (r"u\,x", "x^2"),
        ),
        _build_line(
            "simplified",
            r"$b_1 = %s + \sum %s\varepsilon / S_{xx}$",
            r"Use $\sum u = 0$ and $\sum u\,x = S_{xx}$.",
            SUMS,
            (r"\beta_1", r"\beta_0"),
            ("u", "x"),
        ),
        ProofLine(
            "expectation",
            r"$E[b_1] = \beta_1 + \sum u\,E[\varepsilon] / S_{xx}$",
            "Take expectations. Only the errors are random.",
        ),
        ProofLine(
            "result",
            r"$E[b_1] = \beta_1$",
            "Each error has mean 0. Neither normality nor constant variance was needed.",
        ),
    ),
)

_SLOPE_VARIANCE = ProofDefinition(
    r"Each $x$ is fixed, and the values of $y$ are independent, with variance $\sigma^2$. Write $u = x - "
    r"\bar x$. The variance of the least-squares slope is to be found.",
    (
        ProofLine(
            "linear", r"$b_1 = \sum u\,y / S_{xx}$", "Write the slope as a weighted sum of the responses."
        ),
        _build_line(
            "scaled",
            r"$\text{Var}(b_1) = \text{Var}(\sum %s\,y) / %s$",
            "A constant factor comes out of a variance squared.",
            EXPECTATIONS,
            ("u", "u^2"),
            ("S_{xx}^2", "S_{xx}"),
        ),
        _build_line(
            "summed",
            r"$\text{Var}(b_1) = \sum %s\,\text{Var}(y) / %s$",
            "The variances of independent terms add, and each $u$ comes out squared.",
            EXPECTATIONS,
            ("u^2", "u"),
            ("S_{xx}^2", "S_{xx}"),
        ),
        ProofLine(
            "constant",
            r"$\text{Var}(b_1) = \sigma^2 \sum u^2 / S_{xx}^2$",
            "Every response has the same variance.",
        ),
        _build_line(
            "result",
            r"$\text{Var}(b_1) = %s / %s$",
            r"Use $\sum u^2 = S_{xx}$. Spreading $x$ out makes the slope more precise.",
            REARRANGING,
            (r"\sigma^2", r"\sigma"),
            ("S_{xx}", "S_{xx}^2"),
        ),
    ),
)

_SUMS_OF_SQUARES = ProofDefinition(
    r"For a least-squares line with residuals $e = y - \hat y$, the total sum of squares is to be split in "
    "two.",
    (
        ProofLine("total", r"$\text{SST} = \sum (y - \bar y)^2$", "Start from the definition."),
        _build_line(
            "inserted",
            r"$\text{SST} = \sum (e %s (\hat y - %s))^2$",
            "Subtract and add the fitted value.",
            REARRANGING,
            ("+", "-"),
            (r"\bar y", "y"),
        ),
        _build_line(
            "expanded",
            r"$\sum e^2 %s 2\sum e(\hat y - \bar y) %s \sum (\hat y - \bar y)^2$",
            "Expand the square.",
            SUMS,
            ("+", "-"),
            ("+", "-"),
        ),
        ProofLine(
            "cross_term",
            r"$\sum e^2 + 0 + \sum (\hat y - \bar y)^2$",
            r"The normal equations give $\sum e = 0$ and $\sum xe = 0$, so the cross term vanishes.",
        ),
        ProofLine("named", r"$\text{SST} = \text{SSE} + \text{SSR}$", "Name the two sums that remain."),
    ),
)

_R_SQUARED = ProofDefinition(
    r"With one predictor, $R^2$ is to be shown equal to $r^2$. The line is $\hat y = \bar y + b_1 (x - \bar "
    "x)$.",
    (
        ProofLine(
            "definition",
            r"$R^2 = \sum (\hat y - \bar y)^2 / S_{yy}$",
            "Start from the share that is explained.",
        ),
        ProofLine("substituted", r"$R^2 = \sum (b_1 (x - \bar x))^2 / S_{yy}$", "Put in the line."),
        _build_line(
            "factored",
            r"$R^2 = %s\,%s / S_{yy}$",
            "Take the slope out of the sum.",
            SUMS,
            ("b_1^2", "b_1"),
            ("S_{xx}", "S_{xx}^2"),
        ),
        _build_line(
            "cancelled",
            r"$R^2 = %s / (%s\,S_{yy})$",
            "Use $b_1 = S_{xy} / S_{xx}$, and cancel.",
            REARRANGING,
            ("S_{xy}^2", "S_{xy}"),
            ("S_{xx}", "S_{xx}^2"),
        ),
        ProofLine("result", "$R^2 = r^2$", r"Recognise the square of $r = S_{xy} / \sqrt{S_{xx} S_{yy}}$."),
    ),
)

_HAT_MATRIX = ProofDefinition(
    r"The hat matrix $H = X(X^\top X)^{-1}X^\top$ gives the fitted values, $\hat y = Hy$. The residuals $e$ "
    "are to be shown orthogonal to every column of $X$.",
    (
        ProofLine("residuals", "$e = y - Hy$", "Write the residuals with the hat matrix."),
        _build_line(
            "multiplied",
            r"$X^\top e = X^\top y %s %s y$",
            r"Multiply on the left by $X^\top$.",
            MATRICES,
            ("-", "+"),
            (r"X^\top H", r"H X^\top"),
        ),
        ProofLine(
            "substituted",
            r"$X^\top e = X^\top y - X^\top X (X^\top X)^{-1} X^\top y$",
            "Put in the hat matrix.",
        ),
        _build_line(
            "cancelled",
            r"$X^\top e = X^\top y %s %s y$",
            "A matrix times its inverse is the identity.",
            MATRICES,
            ("-", "+"),
            (r"X^\top", "X"),
        ),
        ProofLine(
            "result", r"$X^\top e = 0$", "Subtract. The column of ones makes the residuals sum to zero."
        ),
    ),
)

_LIKELIHOOD = ProofDefinition(
    "The errors $e = y - b_0 - b_1 x$ are independent and normal, with mean 0 and a known variance "
    r"$\sigma^2$. The line of maximum likelihood is to be found. $C$ and $K$ are constants.",
    (
        ProofLine(
            "density",
            r"One case has the density $C \exp(-e^2 / (2\sigma^2))$",
            "Start from the normal density.",
        ),
        _build_line(
            "likelihood",
            r"$L = %s C \exp(%se^2 / (2\sigma^2))$",
            "The densities of independent cases multiply.",
            EXPECTATIONS,
            (r"\prod", r"\sum"),
            ("-", "+"),
        ),
        _build_line(
            "logarithm",
            r"$\ln L = K %s %s e^2 / (2\sigma^2)$",
            "The logarithm turns the product into a sum.",
            LOGARITHMS,
            ("-", "+"),
            (r"\sum", r"\prod"),
        ),
        ProofLine(
            "named", r"$\ln L = K - \text{SSE} / (2\sigma^2)$", "Recognise the sum of the squared errors."
        ),
        ProofLine(
            "result",
            "The likelihood is largest where SSE is smallest",
            "So maximum likelihood gives the least-squares line.",
        ),
    ),
)

_LOGISTIC = ProofDefinition(
    "Logistic regression predicts the log odds $z$ of an event. They are to be turned into its probability "
    "$p$.",
    (
        ProofLine("log_odds", r"$\ln(p / (1 - p)) = z$", "Start from the definition of the log odds."),
        _build_line(
            "odds",
            r"$p / (1 %s p) = %s$",
            "Undo the logarithm, for the odds.",
            LOGARITHMS,
            ("-", "+"),
            ("e^z", r"\ln z"),
        ),
        _build_line(
            "multiplied",
            r"$p = e^z %s %s$",
            "Multiply by $1 - p$.",
            REARRANGING,
            ("-", "+"),
            (r"p\,e^z", "p"),
        ),
        _build_line(
            "collected",
            r"$p(1 %s e^z) = %s$",
            "Collect the terms in $p$.",
            REARRANGING,
            ("+", "-"),
            ("e^z", "e^{-z}"),
        ),
        ProofLine(
            "probability", "$p = e^z / (1 + e^z)$", "Divide. The result lies between 0 and 1 for every $z$."
        ),
    ),
)

FURTHER_PROOFS = {
    "mean": _MEAN,
    "ridge": _RIDGE,
    "weighted": _WEIGHTED,
    "unbiased": _UNBIASED,
    "slope-variance": _SLOPE_VARIANCE,
    "sums-of-squares": _SUMS_OF_SQUARES,
    "r-squared": _R_SQUARED,
    "hat-matrix": _HAT_MATRIX,
    "likelihood": _LIKELIHOOD,
    "logistic": _LOGISTIC,
}
