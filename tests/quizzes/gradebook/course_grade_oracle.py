"""Course grades by the docs: brute force in exact fractions, sharing no code with the product."""

from fractions import Fraction
from itertools import combinations
from math import floor

ROUNDING_UNITS = {"hundredth": Fraction(1, 100), "tenth": Fraction(1, 10), "whole": Fraction(1)}


def compute_category_share(category, scores, maxima, extra_credit_ids):
    """Try every set of up to `drop_lowest` drops. `scores` has the points that count, by quiz id."""
    ids = [pk for pk in category["quiz_ids"] if pk in scores]
    extra_points = sum(scores[pk] for pk in ids if pk in extra_credit_ids)
    regular_ids = [pk for pk in ids if pk not in extra_credit_ids and maxima[pk]]
    shares = [
        Fraction(extra_points + sum(scores[pk] for pk in kept)) / sum(maxima[pk] for pk in kept)
        for size in range(max(1, len(regular_ids) - category["drop_lowest"]), len(regular_ids) + 1)
        for kept in combinations(regular_ids, size)
    ]
    return max(shares, default=None)


def compute_course_grade(scheme, scores, maxima):
    """Return (percent, letter) under `scheme`, which has the shape of the REST resource."""
    categories = scheme["categories"] or [{"quiz_ids": list(maxima), "weight": 1, "drop_lowest": 0}]
    weighted_sum = total_weight = bonus = 0
    for category in categories:
        share = compute_category_share(category, scores, maxima, scheme["extra_credit_quiz_ids"])
        weight = Fraction(str(category["weight"]))
        if share is not None and category.get("extra_credit"):
            bonus += weight * share
        elif share is not None:
            weighted_sum, total_weight = weighted_sum + weight * share, total_weight + weight
    if not total_weight:
        return None, None
    exact = 100 * weighted_sum / total_weight + bonus
    if unit := ROUNDING_UNITS.get(scheme["rounding"]):
        percent = floor(exact / unit + Fraction(1, 2)) * unit
    else:
        percent = Fraction(floor(exact * 100), 100)
    reached = [row for row in scheme["letters"] if percent >= Fraction(str(row["minimum"]))]
    return percent, max(reached, key=lambda row: row["minimum"])["letter"] if reached else None
