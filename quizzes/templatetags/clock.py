from datetime import datetime, timedelta
from math import ceil

from django import template
from django.utils import timezone

register = template.Library()


@register.filter(name="duration")
def format_duration(length: timedelta | float) -> str:
    """Format `length`, a timedelta or seconds, as "1 h 30 min". Round up to a minute, and clamp at 0."""
    seconds = length.total_seconds() if isinstance(length, timedelta) else length
    hours, minutes = divmod(max(0, ceil(seconds / 60)), 60)
    if hours >= 48:
        return f"{hours // 24} days"
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count) or "0 min"


@register.filter(name="ago")
def format_time_ago(timestamp: datetime) -> str:
    seconds = (timezone.now() - timestamp).total_seconds()
    return "Just now" if seconds < 60 else f"{format_duration(seconds // 60 * 60)} ago"
