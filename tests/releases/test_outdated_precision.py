"""Release 0.2.0 wrote small-response.backup. It gave full marks for SSE = -0.005, R² = 1.4 and t = 0."""

import json
import os
from pathlib import Path

BACKUP = Path(__file__).parent / "0.2.0" / "small-response.backup"
SCRIPT = """
import json
from django.test import Client
from quizzes.models import Enrollment, Quiz
from quizzes.gradebook.queries.scores import compute_effective_score
from quizzes.regrades.services.regrades import create_regrade
from tests.factories import run_jobs

instructor, client = Enrollment.objects.get(username="ines"), Client(SERVER_NAME="localhost")
client.force_login(instructor.user)

def capture_state():
    run_jobs()
    quiz = Quiz.objects.get(title="Small response")
    students = Enrollment.objects.filter(username__in=["right", "impossible"])
    points = {student.username: float(compute_effective_score(quiz, student).points) for student in students}
    return {"points": points, "page": client.get(quiz.course.get_absolute_url()).text}

upgraded = capture_state()
create_regrade(instructor, Quiz.objects.get(title="Small response"), apply=True)
print(json.dumps([upgraded, capture_state()]))
"""


def test_upgrade_keeps_grades_and_flags_the_quiz_until_it_is_regraded(make_site):
    site = make_site(postgres=bool(os.environ.get("DATABASE_URL")))
    site.run_command("restore", BACKUP)

    upgraded, regraded = json.loads(site.run_command("shell", "--no-imports", "-c", SCRIPT).splitlines()[-1])

    assert upgraded["points"] == {"right": 3, "impossible": 3}
    assert upgraded["page"].count("data-precision-notice") == 1  # the other quiz is sound
    assert "Some wrong answers in “Small response”" in upgraded["page"]
    assert "Preview a regrade" in upgraded["page"]
    assert regraded["points"] == {"right": 3, "impossible": 0}
    assert "Small response" in regraded["page"] and "data-precision-notice" not in regraded["page"]
