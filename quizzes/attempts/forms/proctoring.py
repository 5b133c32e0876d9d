from django import forms
from django.http import QueryDict


class MinutesForm(forms.Form):
    minutes = forms.IntegerField(min_value=1, max_value=7 * 24 * 60, initial=10)


def parse_int_param(data: QueryDict, name: str) -> int:
    """Return the position or id in the parameter `name` of `data`, or 0 if it is absent or invalid."""
    value = data.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 0
