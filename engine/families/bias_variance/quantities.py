"""Bias, variance and noise for one model, and their sum."""

import math

from engine.families.shared import mistakes
from engine.families.shared.sums import list_mean_mistakes
from engine.quantities import Mistake, Quantity, Route, compute_clamped_sqrt, mean, total

NUMBERS = (
    Quantity(
        "mean_prediction",
        lambda predictions: mean(predictions),
        label="Mean prediction",
        skill="bias-variance",
        prompt="Find the mean prediction of Model {{model}}.",
        working="Model {{model}} predicts {{predictions}}. The mean of these is {{mean_prediction}}.",
        mistakes=list_mean_mistakes("predictions"),
    ),
    Quantity(
        "bias",
        lambda mean_prediction, truth: mean_prediction - truth,
        label="Bias",
        skill="bias-variance",
        prompt="Find the bias of Model {{model}}: its mean prediction minus the true mean.",
        working="Bias is the error that is left after averaging over training samples: "
        r"$\text{bias} = {{mean_prediction}} - {{truth:()}} = {{bias}}$.",
        mistakes=(
            Mistake(
                "bias_reversed",
                "Reversed the sign of the bias",
                lambda mean_prediction, truth: truth - mean_prediction,
                "The sign is reversed. A model that predicts too high has a positive bias.",
            ),
            Mistake(
                "bias_squared",
                "Gave the squared bias",
                lambda mean_prediction, truth: (mean_prediction - truth) ** 2,
                "This is the squared bias. The bias itself keeps its sign and the units of $y$.",
            ),
        ),
    ),
    Quantity("squared_deviations", lambda predictions, mean_prediction: (predictions - mean_prediction) ** 2),
    Quantity("scatter", lambda squared_deviations: total(squared_deviations)),
    Quantity(
        "variance",
        lambda scatter, n: scatter / n,
        label="Variance",
        skill="bias-variance",
        prompt="Find the variance of the predictions of Model {{model}}. Divide by the number of fits, 5.",
        working="Variance measures how far the predictions stray from their own mean, {{mean_prediction}}, "
        "whatever the truth is. The squared deviations are {{squared_deviations}}, so "
        r"$\text{variance} = {{scatter}} / {{n}} = {{variance}}$.",
        bounds=(0, math.inf),
        mistakes=(
            Mistake(
                "variance_over_n_minus_1",
                "Divided the variance by n − 1",
                lambda scatter, n: scatter / (n - 1),
                "You divided by 4, as for a sample variance. This question asks you to divide by 5.",
            ),
            Mistake(
                "variance_about_truth",
                "Measured variance around the truth",
                lambda predictions, truth: mean((predictions - truth) ** 2),
                "Deviations from the true value include the bias. Use the model's own mean prediction.",
            ),
            Mistake(
                "deviation_for_variance",
                "Gave a standard deviation for a variance",
                lambda scatter, n: compute_clamped_sqrt(scatter / n),
                "This is the standard deviation. The variance is its square.",
            ),
            Mistake(
                "variance_not_divided",
                "Left the squares undivided",
                lambda scatter: scatter,
                "This is the sum of the squared deviations. The variance is their mean.",
            ),
        ),
    ),
    Quantity(
        "noise",
        lambda noise_sd: noise_sd**2,
        label="Noise",
        skill="bias-variance",
        prompt="How much expected squared error would be left even for a perfect model?",
        working=r"A perfect model predicts $f$, and a new case still strays from that by chance. This noise, "
        r"or irreducible error, is $\sigma^2 = {{noise_sd}}^2 = {{noise}}$.",
        bounds=(0, math.inf),
        mistakes=(
            mistakes.NOISE_NOT_SQUARED.bind_formula(
                lambda noise_sd: noise_sd,
                r"Squared error is in squared units, so the noise enters as $\sigma^2$.",
            ),
        ),
    ),
    Quantity("squared_bias", lambda bias: bias**2),
    Quantity(
        "expected_error",
        lambda squared_bias, variance, noise: squared_bias + variance + noise,
        label="Expected squared error",
        skill="bias-variance",
        prompt="Find the expected squared error of Model {{model}} when it predicts the {{y_name}} of one "
        "further {{case}} at this point.",
        working=r"The three sources of error add up: $$\begin{aligned} E[(y - \hat f)^2] &= \text{bias}^2 + "
        r"\text{variance} + \sigma^2 \\ &= {{bias:()}}^2 + {{variance}} + {{noise}} \\ &= {{expected_error}}"
        r"\end{aligned}$$",
        routes=(Route(lambda predictions, truth, noise: mean((predictions - truth) ** 2) + noise),),
        mistakes=(
            Mistake(
                "bias_not_squared",
                "Did not square the bias",
                lambda bias, variance, noise: bias + variance + noise,
                "The bias enters squared, so that missing high and missing low cost the same.",
            ),
            Mistake(
                "noise_left_out",
                "Left out the noise",
                lambda squared_bias, variance: squared_bias + variance,
                "This is the error in estimating the mean. A new case also brings noise of its own.",
            ),
            mistakes.NOISE_NOT_SQUARED.bind_formula(
                lambda squared_bias, variance, noise_sd: squared_bias + variance + noise_sd,
                r"Squared error is in squared units, so the noise enters as $\sigma^2$.",
            ),
        ),
    ),
)
