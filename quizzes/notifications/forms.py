from django import forms

from quizzes.models import Clarification


class ClarificationForm(forms.ModelForm):
    class Meta:
        model = Clarification
        fields = ["text"]
        labels = {"text": "Message to everyone"}
        widgets = {"text": forms.Textarea({"rows": 3})}
        help_texts = {
            "text": "It appears within a minute above every attempt in progress, and above those that start "
            "later. If the problems are shuffled, name a problem by its title, not by its number."
        }
