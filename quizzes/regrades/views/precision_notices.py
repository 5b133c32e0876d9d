from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from quizzes.permissions import INSTRUCTORS, get_quiz_or_404
from quizzes.regrades.services import precision_notices
from quizzes.web.requests import AuthenticatedRequest


@require_POST
def dismiss_notices(request: AuthenticatedRequest, quiz_id: int) -> HttpResponse:
    enrollment, quiz = get_quiz_or_404(request.user, quiz_id, INSTRUCTORS)
    precision_notices.dismiss_notices(enrollment, quiz)
    messages.success(request, f"The grades of “{quiz.title}” stay as they are. You can still regrade it.")
    return redirect(enrollment.course)
