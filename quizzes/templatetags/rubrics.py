from django import template

from quizzes.templatetags.site import format_points

register = template.Library()


@register.filter(name="signed_points")
def format_signed_points(hundredths: int, is_negated: bool = False) -> str:
    """Format `hundredths` as a change in points: +1.5, −1 or 0."""
    sign = "−" if (hundredths < 0) != is_negated else "+"
    return f"{sign}{format_points(abs(hundredths) / 100)}" if hundredths else "0"
