"""Find the instructor and the bank that a command names."""

from django.core.management import CommandError

from quizzes import permissions
from quizzes.banks.queries.catalog import normalize_unicode
from quizzes.models import Bank, User
from quizzes.operations.schema import require_current


def find_teacher(username: str) -> User:
    require_current()
    user = User.objects.filter(username__iexact=username).first()
    if not (user and user.teaches):
        raise CommandError(f"There is no instructor called {username}.")
    return user


def find_bank(user: User, title: str) -> Bank:
    """Return the bank with `title` that `user` can access, preferring an owned bank to a shared one."""
    banks = sorted(permissions.get_visible_banks(user), key=lambda bank: (bank.owner_id != user.pk, bank.pk))
    for bank in banks:
        if normalize_unicode(bank.title).casefold() == normalize_unicode(title).casefold():
            return bank
    titles = ", ".join(f"“{bank}”" for bank in banks) or "none"
    raise CommandError(f"{user.username} has no bank called “{title}”. Their banks: {titles}.")
