from quizzes.attempts.services.retries import start_retry
from quizzes.mastery.services import set_skills
from quizzes.models import ProblemVersion, Quiz
from tests.factories import RANDOM
from tests.homework_helpers import (
    complete_attempt,
    complete_mastery_exercise,
    submit_with_correct_counts,
    use_builtin_specs,
)


def test_passback_sends_score_raised_by_retry(lms, quiz, ada, advance_clock):
    ProblemVersion.objects.update(spec=RANDOM)
    Quiz.objects.update(retries=1, retry_cost=25)
    quiz.refresh_from_db()
    retry = start_retry(complete_attempt(quiz, ada, 1).items.get())
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 1}
    submit_with_correct_counts(retry, 4)
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 3}


def test_passback_sends_mastery_credit(monkeypatch, lms, instructor, quiz, ada, advance_clock):
    use_builtin_specs(monkeypatch, random=RANDOM)
    Quiz.objects.update(kind="mastery", mastery_problem_count=1)
    quiz.refresh_from_db()
    set_skills(instructor, quiz, ["line", "r-squared"], 2)
    complete_mastery_exercise(quiz, ada, correct_count=0)
    advance_clock()
    assert lms.get_grades() == {}
    complete_mastery_exercise(quiz, ada, "r-squared")
    advance_clock()
    assert lms.get_grades() == {"Ada-Id": 2}
