from pathlib import Path

PROGRAM = """
from quizzes.models import Course
print(set(Course.objects.values_list('sends_missing_zeros', flat=True)), end=' ')
print(Course.objects.create().sends_missing_zeros)
"""


def test_only_new_courses_send_zeros_after_upgrade(make_site):
    site = make_site()
    site.run_command("restore", Path(__file__).parent / "0.3.0" / "site.backup")
    assert site.run_command("shell", "--verbosity", 0, "--command", PROGRAM).strip() == "{False} True"
