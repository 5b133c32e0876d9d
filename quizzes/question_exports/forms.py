from django import forms

from engine.api import EXPORT_FORMATS, MAX_EXPORT_VARIANTS
from quizzes.question_exports.services import MAX_SEED

DEFAULT_COUNT = 20


class QuestionExportForm(forms.Form):
    format = forms.ChoiceField(
        choices=[(name, entry.label) for name, entry in EXPORT_FORMATS.items()],
        initial="moodle",
        widget=forms.RadioSelect,
    )
    count = forms.IntegerField(
        label="Variants of each problem", min_value=1, max_value=MAX_EXPORT_VARIANTS, initial=DEFAULT_COUNT
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The same seed gives the same variants again. Leave it empty for new ones.",
    )
