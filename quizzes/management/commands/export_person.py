from base64 import b64encode
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from quizzes.accounts.queries.personal_data import export_person
from quizzes.attempts.queries.release import get_release_status
from quizzes.files.queries import read_file
from quizzes.management.output import restrict_stdout_permissions
from quizzes.management.person_command import PersonCommand
from quizzes.models import Quiz, StoredFile


class ExportEncoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return b64encode(read_file(o)).decode() if isinstance(o, StoredFile) else super().default(o)


class Command(PersonCommand):
    help = "Print everything held about one person, as JSON."

    def handle(self, *args: Any, person: str, **options: Any) -> None:
        restrict_stdout_permissions()
        subject = self.resolve_person(person)
        quizzes = Quiz.objects.filter(attempts__enrollment__in=subject.enrollments).distinct()
        tables = export_person(subject, [quiz.pk for quiz in quizzes if get_release_status(quiz).marks])
        for text in ExportEncoder(indent=2, ensure_ascii=False).iterencode(tables):
            self.stdout.write(text, ending="")
        self.stdout.write("")
