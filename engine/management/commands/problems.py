from typing import Any

from django.core.management.base import BaseCommand

from engine.catalog.builtin import load_builtin_specs


class Command(BaseCommand):
    help = "List the built-in problems: slug, family and title."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        specs = load_builtin_specs()
        slugs = max(map(len, specs))
        families = max(len(spec["family"]) for spec in specs.values())
        for slug, spec in specs.items():
            self.stdout.write(f"{slug:{slugs}}  {spec['family']:{families}}  {spec['title']}")
