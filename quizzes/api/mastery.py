from typing import Any

from rest_framework import serializers

from engine.api import SKILLS
from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, Input, validate_form
from quizzes.api.paging import build_page, build_page_serializer
from quizzes.api.quizzes import SlotSerializer
from quizzes.mastery.forms import SkillsForm
from quizzes.mastery.services import set_skills


class MasterySkills(Input):
    skills = serializers.ListField(
        child=serializers.CharField(max_length=40),
        max_length=len(SKILLS),
        help_text=f"Any of: {', '.join(SKILLS)}.",
    )
    points = serializers.FloatField(help_text="For each skill.")


class MasterySkillsView(BaseApiView):
    @declare_operation("set_mastery_skills", build_page_serializer(SlotSerializer), body=MasterySkills)
    def put(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Any:
        """Replace the skills of a mastery assignment, until a student has started. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        set_skills(actor, quiz, **validate_form(SkillsForm(body(), quiz)).cleaned_data)
        return build_page(request, list(quiz.slots.prefetch_related("entries")), None)
