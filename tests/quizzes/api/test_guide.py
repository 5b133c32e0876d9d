"""The guide's shell and Python examples, run as they are printed against a real server."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from quizzes.accounts.services.tokens import create_token
from quizzes.gradebook.queries.scores import compute_effective_score
from tests.factories import create_graded_attempt
from tests.quizzes.gradebook.support import HALF

GUIDE = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL))


def test_guide_examples_produce_documented_results(site, course, instructor, student, quiz, tmp_path):
    create_graded_attempt(quiz, student, HALF)
    (tmp_path / "class.csv").write_text("Username\nada\n")
    token = create_token(instructor.user)
    environment = os.environ | {"SITE": site.start_server().url, "TOKEN": token, "COURSE": str(course.pk)}

    def run_command(*command):
        result = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run_command("sh", "-ec", EXAMPLES["sh"])
    grades = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert [(row["username"], row["points"]) for row in grades] == [("sam", "2.00"), ("ada", "")]

    assert "'rose': 1" in run_command(sys.executable, "-c", EXAMPLES["python"])
    quiz.refresh_from_db()
    assert compute_effective_score(quiz, student).points == 4
    assert course.quizzes.get(title="Week 3", published=True).slots.count() == 2
