from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from quizzes.exceptions import BusinessRuleError


@contextmanager
def report_form_errors(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Catch a `BusinessRuleError` raised in the block and add it to `form` as an error of `field`."""
    try:
        yield
    except BusinessRuleError as error:
        form.add_error(field, str(error))


@contextmanager
def report_outcome(request: HttpRequest, success_message: str = "") -> Iterator[None]:
    """Add a flash message: that of a `BusinessRuleError` raised in the block, or else `success_message`."""
    try:
        yield
    except BusinessRuleError as error:
        messages.error(request, str(error))
    else:
        if success_message:
            messages.success(request, success_message)
