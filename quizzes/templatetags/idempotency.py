"""Replace Django's `{% csrf_token %}`, so that no form can have a CSRF token and lack an idempotency key."""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from quizzes.web.idempotency import KEY_FIELD

register = template.Library()


@register.simple_tag(name="csrf_token", takes_context=True)
def render_form_tokens(context: template.Context) -> str:
    return format_html("{}{}", CsrfTokenNode().render(context), render_idempotency_key())


@register.simple_tag(name="idempotency_key")
def render_idempotency_key() -> str:
    """Render the key alone, for a form whose view is exempt from CSRF checks."""
    return format_html('<input type="hidden" name="{}" value="{}">', KEY_FIELD, secrets.token_urlsafe(16))
