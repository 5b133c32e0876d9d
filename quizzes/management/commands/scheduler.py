import os
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError


class Command(BaseCommand):
    help = "Send the workers their timed tasks, such as closing expired attempts. One copy is enough."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError("Set REDIS_URL. Without Redis, `leastwise serve` does this work itself.")
        # Replace this process with a smaller one that imports no models, NumPy or engine.
        os.chdir(settings.BASE_DIR)
        os.execv(sys.executable, [sys.executable, "-m", "config.scheduler"])
