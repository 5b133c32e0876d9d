"""Built-in tags and filters, available in every template."""

from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from django import template
from django.template.base import Parser, TextNode, Token
from django.template.loader import render_to_string
from django.templatetags.static import static as static_url
from django.urls import reverse
from django.utils import dateformat
from django.utils.html import escape, format_html
from django.utils.text import unescape_string_literal

from quizzes.models import Quiz, Role
from quizzes.permissions import INSTRUCTORS, MEMBERS, STAFF

register = template.Library()

TabLinks = tuple[tuple[str, str], ...]

COURSE_TABS = [
    ("Quizzes", "course", MEMBERS),
    ("Practice", "practice", {Role.STUDENT}),
    ("Progress", "progress", {Role.STUDENT}),
    ("Grade", "own_grade", {Role.STUDENT}),
    ("Gradebook", "gradebook", STAFF),
    ("To mark", "queue", STAFF),
    ("Insight", "course_insight", STAFF),
    ("Practice", "practice_problems", INSTRUCTORS),
    ("People", "people", STAFF),
    ("Activity", "activity", STAFF),
    ("LMS", "lti_course", STAFF),
    ("Settings", "course_settings", INSTRUCTORS),
]
QUIZ_TABS = [
    ("Problems", "quiz_problems", STAFF),
    ("Settings", "quiz_settings", INSTRUCTORS),
    ("Accommodations", "quiz_accommodations", INSTRUCTORS),
    ("Attempts", "quiz_attempts", STAFF),
    ("Marking", "quiz_marking", STAFF),
    ("Insight", "quiz_insight", STAFF),
    ("Regrade", "quiz_regrade", INSTRUCTORS),
    ("Curve", "quiz_curve", INSTRUCTORS),
    ("Paper", "quiz_paper", STAFF),
    ("Lab", "quiz_lab", STAFF),
]
TABS_BY_QUIZ_KIND = {
    Quiz.Kind.EXAM.value: [*QUIZ_TABS, ("Practice sets", "practice_sets", STAFF)],
    Quiz.Kind.MASTERY.value: [
        ("Skills", "mastery_skills", STAFF),
        ("Settings", "quiz_settings", INSTRUCTORS),
        ("Accommodations", "quiz_accommodations", INSTRUCTORS),
        ("Students", "mastery_students", STAFF),
    ],
}


@register.simple_tag(name="tabs", takes_context=True)
def render_tabs(context: template.Context, scope: str, pk: int, otherwise: str = "") -> str:
    """Render the tab bar of the object `pk`. `scope` is "course" or "quiz".

    The current tab is the one whose URL is the longest prefix of the request path. If none matches,
    it is the route `otherwise`, or else the first tab.
    """
    actor = context["actor"]
    tabs = COURSE_TABS if scope == "course" else TABS_BY_QUIZ_KIND.get(context["quiz"].kind, QUIZ_TABS)
    visible_tabs = tuple(
        (label, route)
        for label, route, roles in tabs
        if actor.role in roles and (route != "lti_course" or hasattr(actor.course, "lti_link"))
    )
    links, current_path = _build_tab_links(visible_tabs, pk), context["request"].path
    if otherwise and not any(current_path.startswith(url) for _, url in links):
        current_path = reverse(otherwise, args=[pk])
    current = max(links, key=lambda link: len(link[1]) * current_path.startswith(link[1]), default=None)
    return _render_tab_bar(scope, links, current)


@lru_cache(maxsize=256)
def _build_tab_links(tabs: TabLinks, pk: int) -> TabLinks:
    return tuple((label, reverse(route, args=[pk])) for label, route in tabs)


@lru_cache(maxsize=256)
def _render_tab_bar(scope: str, links: TabLinks, current: tuple[str, str] | None) -> str:
    return render_to_string("web/components/tabs.html", {"links": links, "current": current, "scope": scope})


@register.tag(name="static")
def compile_static_tag(parser: Parser, token: Token) -> TextNode:
    """Resolve a static URL at compile time. Django's tag resolves it on every render."""
    _, path = token.split_contents()
    return TextNode(escape(static_url(unescape_string_literal(path))))


@register.simple_tag(name="icon")
@cache
def render_icon(name: str) -> str:
    return format_html('<i class="bi bi-{}" aria-hidden="true"></i>', name)


@register.filter(name="points")
def format_points(value: Decimal | float | None) -> str:
    """Format `value` without trailing zeros: 8.50 as 8.5, and 10.00 as 10."""
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


@register.filter(name="when")
def format_local_time(timestamp: datetime | None, zone: ZoneInfo) -> str:
    """Format `timestamp` in the time zone `zone`."""
    return dateformat.format(timestamp.astimezone(zone), "D j M Y, H:i T") if timestamp else ""
