"""Models of the LTI 1.3 integration. A `subject` is the LMS's id for a person."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from quizzes.models.accounts import User
from quizzes.models.courses import Course, Enrollment, Role
from quizzes.models.fields import JSONText
from quizzes.models.quizzes import Quiz

MAX_URL_LENGTH = 1_000


class LtiKey(models.Model):
    """The key pair that signs this site's LTI messages. There is one row."""

    private_pem = models.TextField()
    public_pem = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Key of {self.created_at:%Y-%m-%d}"


class LtiPlatform(models.Model):
    """An LMS, as an administrator registered it."""

    name = models.CharField(max_length=100)
    issuer = models.CharField(max_length=255)
    client_id = models.CharField("client ID", max_length=255)
    deployment_ids = models.TextField("deployment IDs", max_length=20_000, blank=True)  # one a line
    login_url = models.CharField("authentication request URL", max_length=MAX_URL_LENGTH)
    token_url = models.CharField("access token URL", max_length=MAX_URL_LENGTH)
    keys_url = models.CharField("public keyset URL", max_length=MAX_URL_LENGTH)
    token_audience = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    accepts_any_deployment = models.BooleanField(default=False)
    enabled = models.BooleanField(default=True)
    # Of the dynamic registration URL that created this row, which makes that URL single-use.
    registration_nonce = models.UUIDField(null=True, unique=True, editable=False)

    class Meta:
        # Every hosted Canvas has the same issuer.
        constraints = [models.UniqueConstraint(fields=["issuer", "client_id"], name="one_lti_registration")]

    def __str__(self) -> str:
        return self.name


class LtiLaunch(models.Model):
    """A verified launch. The row is kept after use, so that its nonce cannot be replayed."""

    nonce = models.CharField(max_length=64, unique=True)
    platform = models.ForeignKey(LtiPlatform, models.CASCADE, related_name="+")
    claims = JSONText(default=dict)  # emptied once used
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "LTI launches"

    def __str__(self) -> str:
        return f"Launch {self.pk}"


class LtiIdentity(models.Model):
    """The account that a person's launches sign in to."""

    platform = models.ForeignKey(LtiPlatform, models.CASCADE, related_name="identities")
    subject = models.CharField(max_length=255)
    user = models.ForeignKey(User, models.CASCADE, related_name="lti_identities")
    # A launch set `user.can_teach`, so losing the last instructor role clears it.
    granted_teaching = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "LTI identities"
        constraints = [
            models.UniqueConstraint(fields=["platform", "subject"], name="one_account_per_subject"),
            models.UniqueConstraint(fields=["platform", "user"], name="one_subject_per_account"),
        ]

    def __str__(self) -> str:
        return self.subject


class LtiLink(models.Model):
    """The link between a course and its LMS context."""

    platform = models.ForeignKey(LtiPlatform, models.PROTECT, related_name="links")
    deployment_id = models.CharField(max_length=255)
    context_id = models.CharField(max_length=255)
    course = models.OneToOneField(Course, models.CASCADE, related_name="lti_link")
    title = models.CharField(max_length=200, blank=True)
    members_url = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    columns_url = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    synced_at = models.DateTimeField(null=True)
    sync_due_at = models.DateTimeField(default=timezone.now)
    sync_error = models.TextField(blank=True)  # of the last periodic sync
    sync_notes = models.JSONField(default=list)  # the skipped members, with reasons
    # Scores are compared with the LMS's copy at this time, or once the course's activity count differs.
    check_at = models.DateTimeField(default=timezone.now)
    activity = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["platform", "deployment_id", "context_id"], name="one_course_per_context"
            )
        ]

    def __str__(self) -> str:
        return self.title or self.context_id

    def get_absolute_url(self) -> str:
        return reverse("lti_course", args=[self.course_id])


class LtiMember(models.Model):
    """The LMS subject of an enrollment, whether or not that person has ever launched."""

    link = models.ForeignKey(LtiLink, models.CASCADE, related_name="members")
    enrollment = models.OneToOneField(Enrollment, models.CASCADE, related_name="lti_member")
    subject = models.CharField(max_length=255)
    # The last role that the LMS reported. A role that staff set here applies until this changes.
    role = models.CharField(max_length=10, choices=Role)
    has_left = models.BooleanField(default=False)
    # Staff only. A site administrator launches without ever being in the membership list.
    was_listed = models.BooleanField(default=False)
    launched_at = models.DateTimeField(null=True)
    is_suspended = models.BooleanField(default=False)  # dropped by a sync, until the next launch as staff
    # The last section or group names that the LMS reported, or None if it never has.
    groups = models.JSONField(null=True)
    is_section_limited = models.BooleanField(default=False)
    section_ids = models.JSONField(default=list)  # an assistant's sections, as last derived from `groups`

    class Meta:
        verbose_name = "link to the LMS"
        constraints = [models.UniqueConstraint(fields=["link", "subject"], name="one_seat_per_subject")]

    def __str__(self) -> str:
        return self.subject


class LtiColumn(models.Model):
    """A line item in the LMS's gradebook, which receives one quiz's scores."""

    link = models.ForeignKey(LtiLink, models.CASCADE, related_name="columns")
    quiz = models.ForeignKey(Quiz, models.CASCADE, related_name="lti_columns")
    url = models.CharField(max_length=MAX_URL_LENGTH)
    paused = models.BooleanField(default=False)
    error = models.TextField(blank=True)  # the error that blocks the whole line item
    read_at = models.DateTimeField(null=True)  # when its results were last compared with the scores
    read_due_at = models.DateTimeField(default=timezone.now)
    read_error = models.TextField(blank=True)
    # Loaded from a backup, so the LMS may have newer grades. Its results are read before any score is sent.
    is_restored = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "url"], name="one_quiz_per_column")]

    def __str__(self) -> str:
        return str(self.quiz)

    def get_absolute_url(self) -> str:
        return reverse("lti_column", args=[self.link.course_id, self.pk])


class LtiScore(models.Model):
    """The score that the LMS should have for one student, and its passback status."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    column = models.ForeignKey(LtiColumn, models.CASCADE, related_name="scores")
    member = models.ForeignKey(LtiMember, models.CASCADE, related_name="scores")
    points = models.DecimalField(max_digits=12, decimal_places=2, null=True)  # None clears the LMS's
    out_of = models.DecimalField(max_digits=12, decimal_places=2)
    state = models.CharField(max_length=7, choices=State, default=State.WAITING)
    tries = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    # Canvas records submissions separately from scores.
    has_submission = models.BooleanField(default=False)
    is_submission_only = models.BooleanField(default=False)  # the message must keep the LMS's grade
    # The LMS's result differs from `points`. It is then `lms_points`, scaled to `out_of`, or None if empty.
    is_different = models.BooleanField(default=False)
    lms_points = models.DecimalField(max_digits=12, decimal_places=2, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["column", "member"], name="one_score_per_column")]

    def __str__(self) -> str:
        return f"{self.points} of {self.out_of}"
