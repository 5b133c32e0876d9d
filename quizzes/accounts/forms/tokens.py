from django import forms

LIFETIME_CHOICES = [
    (7, "In 7 days"),
    (30, "In 30 days"),
    (180, "In 6 months"),
    (365, "In a year"),
    ("", "Never"),
]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “Weekly report in R”.")
    days = forms.TypedChoiceField(
        label="Expires", choices=LIFETIME_CHOICES, coerce=int, empty_value=None, required=False, initial=180
    )
    read_only = forms.BooleanField(
        label="Read-only", required=False, initial=True, help_text="Enough to fetch grades."
    )
