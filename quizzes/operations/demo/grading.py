"""Give the sample course a grading scheme, and an example of each exception to it."""

from decimal import Decimal

from django.utils import timezone

from quizzes.gradebook.queries.late_days import get_late_day_choices
from quizzes.gradebook.queries.schemes import GradingScheme, LetterMinimum, WeightedCategory
from quizzes.gradebook.services import schemes
from quizzes.gradebook.services.late_days import set_late_days
from quizzes.gradebook.services.overrides import excuse_student
from quizzes.models import Enrollment, Quiz

LETTER_MINIMA = {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}


def add_grading_scheme(instructor: Enrollment, students: list[Enrollment]) -> None:
    """Call after the term is simulated. `students[0]` is the demo account, and keeps all its late days."""
    course = instructor.course
    quizzes = list(course.quizzes.exclude(kind=Quiz.Kind.PRACTICE).order_by("pk"))
    homework = [quiz for quiz in quizzes if quiz.kind != Quiz.Kind.EXAM]
    exams = [quiz for quiz in quizzes if quiz.kind == Quiz.Kind.EXAM]
    past_exams = [quiz for quiz in exams if quiz.closes_at and quiz.closes_at < timezone.now()]
    scheme = GradingScheme(
        [
            WeightedCategory("Homework", Decimal(40), 1, [quiz.pk for quiz in homework]),
            WeightedCategory("Midterm", Decimal(25), 0, [quiz.pk for quiz in past_exams]),
            WeightedCategory(
                "Final exam", Decimal(35), 0, [quiz.pk for quiz in exams if quiz not in past_exams]
            ),
        ],
        [LetterMinimum(letter, Decimal(minimum)) for letter, minimum in LETTER_MINIMA.items()],
        [quiz.pk for quiz in homework if quiz.title.startswith("Write-up")],
        late_days=3,
    )
    schemes.save_grading_scheme(instructor, scheme)
    course.refresh_from_db()
    schemes.set_curve(instructor, past_exams[0], Quiz.Curve.ADD, Decimal(1))
    excuse_student(instructor, homework[0], students[-2], "Joined the course in its second week.")
    schemes.override_final_grade(instructor, students[-3], None, "I", "On medical leave until next term.")
    late_student = students[-min(4, len(students))]
    for quiz in homework:
        if 1 in get_late_day_choices(quiz, late_student).due_times:
            set_late_days(late_student, quiz, 1)
            break
