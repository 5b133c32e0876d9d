from django.db import models

from quizzes.models.accounts import User
from quizzes.models.courses import Course


class JoinRequest(models.Model):
    """A user who entered the code of a course with a class list. It gives no access until it is approved."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="join_requests", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="join_requests")
    student_id = models.CharField("student ID", max_length=100, blank=True)
    is_declined = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        # Entering the code again must not repeat a request, or undo a declined one.
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_join_request_per_user")]

    def __str__(self) -> str:
        return str(self.user)
