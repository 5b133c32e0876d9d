import secrets
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse

from quizzes.models.accounts import User

# No look-alikes such as 0 and O: codes are read off a projector.
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def new_code() -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))


class Course(models.Model):
    class Notation(models.TextChoices):
        SSE = "sse", "SSE, SST, b₀, b₁"
        RSS = "rss", "RSS, TSS, β̂₀, β̂₁"

    class MseDivisor(models.TextChoices):
        N = "n", "n"
        DF = "df", "n − k − 1"

    class NumberFormat(models.TextChoices):
        AUTO = "auto", "Either: ask the student when unclear"
        POINT = "point", "Decimal point: 1,234.5"
        COMMA = "comma", "Decimal comma: 1.234,5"

    class Rounding(models.TextChoices):
        HUNDREDTH = "hundredth", "To two decimals: 89.995 becomes 90"
        TENTH = "tenth", "To one decimal: 89.95 becomes 90"
        WHOLE = "whole", "To a whole number: 89.5 becomes 90"
        DOWN = "down", "Never up: 89.999 becomes 89.99"

    class Software(models.TextChoices):
        R = "r", "R"
        PYTHON = "python", "Python (statsmodels)"

    title = models.CharField(max_length=200)
    term = models.CharField(max_length=60, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    join_code = models.CharField(max_length=8, unique=True, default=new_code)
    open_to_join = models.BooleanField(default=True)
    notation = models.CharField(max_length=3, choices=Notation, default=Notation.SSE)
    mse_divisor = models.CharField("MSE divides by", max_length=2, choices=MseDivisor, default=MseDivisor.N)
    number_format = models.CharField(max_length=5, choices=NumberFormat, default=NumberFormat.AUTO)
    software = models.CharField(max_length=6, choices=Software, default=Software.R)
    # Grade headings of uploaded rosters, newest first. Canvas and Blackboard find a column by the id in them.
    lms_columns = models.JSONField(default=list, blank=True)
    # Decimal strings by heading, from the Points Possible row of an uploaded Canvas gradebook.
    lms_column_maxima = models.JSONField(default=dict, blank=True)
    grade_rounding = models.CharField(max_length=9, choices=Rounding, default=Rounding.HUNDREDTH)
    late_days = models.PositiveSmallIntegerField(default=0)  # each student's allowance
    late_days_per_quiz = models.PositiveSmallIntegerField(default=2)
    sends_missing_zeros = models.BooleanField(default=True)  # to an LMS
    archived = models.BooleanField(default=False)
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("course", args=[self.pk])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def conventions(self) -> dict[str, str]:
        return {
            "notation": self.notation,
            "mse_divisor": self.mse_divisor,
            "number_format": self.number_format,
            "software": self.software,
        }


class Section(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="sections")
    name = models.CharField(max_length=200)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["course", "name"], name="one_section_per_name")]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant"
    STUDENT = "student"


class Enrollment(models.Model):
    """A person's membership of a course, which owns their work in it.

    A roster import creates enrollments, never accounts, so an instructor's input cannot affect an account
    or another course. `user` is null until the person claims the enrollment.
    """

    course = models.ForeignKey(Course, models.CASCADE, related_name="enrollments")
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="enrollments")
    role = models.CharField(max_length=10, choices=Role, default=Role.STUDENT)
    dropped = models.BooleanField(default=False)
    section = models.ForeignKey(Section, models.SET_NULL, null=True, blank=True, related_name="students")
    # An assistant with none listed sees the whole course.
    assisted_sections = models.ManyToManyField(Section, blank=True, related_name="assistants")
    given_name = models.CharField(max_length=150, blank=True)
    family_name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)
    username = models.CharField(max_length=254, blank=True)
    student_id = models.CharField("student ID", max_length=100, blank=True)
    lms_id = models.CharField("LMS ID", max_length=100, blank=True)
    # Joined by code: the identity fields are unverified until staff match them to the roster.
    self_declared = models.BooleanField(default=False)
    # Part of the enrollment's single-use link, so incrementing it revokes the issued links.
    link_serial = models.PositiveIntegerField(default=0)
    time_multiplier = models.DecimalField(max_digits=4, decimal_places=2, default=Decimal(1))
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_seat_per_user")]
        # For ordering the roster and the gradebook.
        indexes = [models.Index(fields=["course", "family_name", "given_name"], name="seats_by_name")]

    def __str__(self) -> str:
        name = f"{self.given_name} {self.family_name}".strip()
        return name or self.username or self.email or self.student_id

    @property
    def identifiers(self) -> str:
        return " · ".join(dict.fromkeys(filter(None, [self.student_id, self.username, self.email])))

    @property
    def is_staff(self) -> bool:
        return self.role != Role.STUDENT

    @property
    def is_instructor(self) -> bool:
        return self.role == Role.INSTRUCTOR
