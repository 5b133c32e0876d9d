import re
from datetime import timedelta

import pytest
from django.db.models import Max, Min
from django.utils import timezone

from engine.catalog.skills import SKILLS
from quizzes.analytics.queries.progress import get_student_progress
from quizzes.attempts.queries.practice_availability import get_available_problems
from quizzes.attempts.services.lifecycle import start_attempt
from quizzes.gradebook.queries.marking_queue import list_manual_grading_groups
from quizzes.gradebook.queries.released_grades import compute_released_grades
from quizzes.gradebook.queries.schemes import load_grading_scheme
from quizzes.gradebook.queries.scores import compute_released_scores
from quizzes.models import Accommodation, Attempt, Enrollment, Mastery, Override, Quiz, Resemblance, Upload
from quizzes.operations.demo.course import CLASSMATES, build_sample_course
from tests import factories


def test_sample_course_has_history_and_pending_work(db):
    build_sample_course(CLASSMATES[:10])
    student = Enrollment.objects.get(user__username="student")
    homework = list(Quiz.objects.filter(kind="homework", published=True).order_by("due_at"))
    past = compute_released_scores(
        [quiz for quiz in homework if quiz.due_at < timezone.now()], student
    ).values()
    assert len(past) >= 2 and all(score.points is not None for score in past)
    assert set(Attempt.objects.values_list("state", flat=True)) == {"graded"}
    first, last = Attempt.objects.aggregate(Min("submitted_at"), Max("submitted_at")).values()
    assert first + timedelta(weeks=1) < last < timezone.now()
    grades = compute_released_grades(load_grading_scheme(student.course), student).grades
    assert grades.letters != [None] and grades.categories[0].dropped.sum() == 1
    assert Upload.objects.exists() and Override.objects.exclude(applied_rubric={}).exists()
    assert Accommodation.objects.filter(late_days=1).exists()
    assert start_attempt(homework[-1], student).number == 1

    factories.run_jobs()
    progress = get_student_progress(student)
    assert progress.exercises >= 30 and progress.mistakes and progress.history[-1].at < timezone.now()
    assert set(get_available_problems(student)) == set(SKILLS)
    assert list_manual_grading_groups(list(Quiz.objects.all()), Enrollment.objects.all())
    assert Mastery.objects.count() == 11
    assert Resemblance.objects.get().attempt.quiz.title == "Midterm exam"


@pytest.mark.embedded
def test_demo_uses_separate_directory_and_restarts(make_site, tmp_path):
    home = tmp_path / "home"
    site = make_site(LEASTWISE_DATA="", HOME=str(home), XDG_DATA_HOME="").start_server(command="demo")
    site.sign_in("instructor", re.search(r"Password: +(\w+)", site.read_log("web"))[1])
    site.kill_process("web")

    site.start_server("--password", "chosen by me", command="demo")
    assert site.sign_in("student", "chosen by me").get(site.url).text.count("Applied Regression") >= 1
    assert site.read_log("web").count("Making a sample course") == 1
    assert "chosen by me" not in site.read_log("web")
    assert [database.parent.name for database in home.rglob("*.sqlite3")] == ["leastwise-demo"]


def test_demo_on_database_with_real_courses_is_rejected(site, course):
    assert "real courses" in site.run_failing_command("demo", "--port", site.port)
    assert not Enrollment.objects.exists()
