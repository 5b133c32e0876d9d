"""Tags that render per-problem markup with the Jinja macros of card.jinja.

An exam page interpolates about a thousand values, for which Django templates take five times as
long.
"""

from typing import Any

from django import template
from django.conf import settings
from django.template.defaultfilters import linebreaksbr, pluralize
from django.urls import reverse
from django.utils.safestring import mark_safe
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.environment import TemplateModule

from engine.api import get_answer_type, parse_file_references
from quizzes.templatetags.rubrics import format_signed_points
from quizzes.templatetags.site import format_points, render_icon

register = template.Library()


class CardEnvironment(Environment):
    getattr = staticmethod(getattr)  # type: ignore[assignment]  # skips Jinja's item-lookup fallback


jinja_environment = CardEnvironment(
    loader=FileSystemLoader(settings.BASE_DIR / "templates/web/components/problem"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=settings.DEBUG,
    trim_blocks=True,
    lstrip_blocks=True,
)
jinja_environment.filters.update(
    linebreaksbr=linebreaksbr, pluralize=pluralize, points=format_points, signed_points=format_signed_points
)


def get_type_macros(kind: str) -> TemplateModule:
    """Return the macros `render_inputs`, `render_answer` and `render_paper` of the answer type `kind`."""
    return jinja_environment.get_template(f"types/{kind}.jinja").module


jinja_environment.globals.update(
    icon=render_icon, get_answer_type=get_answer_type, get_type_macros=get_type_macros
)
jinja_environment.globals.update(
    parse_file_references=parse_file_references,
    get_upload_url=lambda token: reverse("download_upload", args=[token]),
)


def get_card_macros() -> TemplateModule:
    return jinja_environment.get_template("card.jinja").module


@register.simple_tag(name="draw")
def render_macro(macro_name: str, *arguments: Any) -> str:
    return mark_safe(getattr(get_card_macros(), macro_name)(*arguments))


@register.simple_tag(name="problem_cards", takes_context=True)
def render_problem_cards(context: template.Context, cards: Any, numbered: bool = True) -> str:
    """Render `cards`, which is one card or a list of cards."""

    def render_fragment(name: str, **values: Any) -> str:
        """Render the Django template `name` with the caller's context plus `values`."""
        assert context.template, f"cannot render {name!r}: the context is not bound to a template"
        with context.push(values):
            return context.template.engine.get_template(name).render(context)

    return render_macro(
        "render_problem_cards", cards if isinstance(cards, list) else [cards], numbered, render_fragment
    )
