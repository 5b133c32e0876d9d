from quizzes.analytics.services.analyses import refresh_class_analysis
from quizzes.practice.services import start_exercise
from tests.permissions.roles import ASSIGNED_STAFF, STAFF, STUDENT, STUDENTS, PermissionRow


def create_exercise(fixture_set):
    return {"exercise_id": start_exercise(fixture_set.student).pk}


def create_exercise_with_data(fixture_set):
    started = start_exercise(fixture_set.student)
    started.spec, started.variant = fixture_set.version.spec, fixture_set.item.variant
    started.save()
    return {"exercise_id": started.pk}


def create_analysis(fixture_set):
    return {"analysis_id": refresh_class_analysis(fixture_set.course).analysis.pk}


ROWS = [
    PermissionRow("practice", STUDENTS),
    PermissionRow("practice", STUDENTS, "post", status=302),
    PermissionRow("exercise", STUDENT, kwargs=create_exercise),
    PermissionRow("exercise", STUDENT, "post", {"anyway": ""}, create_exercise, status=302),
    PermissionRow("another_exercise", STUDENT, "post", kwargs=create_exercise),
    PermissionRow("read_exercise", STUDENT, kwargs=create_exercise),
    PermissionRow("exercise_data", STUDENT, kwargs=create_exercise_with_data),
    PermissionRow("progress", STUDENTS),
    PermissionRow("student_progress", ASSIGNED_STAFF),
    PermissionRow("course_insight", STAFF),
    PermissionRow("quiz_insight", STAFF),
    PermissionRow("analysed", STAFF, kwargs=create_analysis),
]
