from django.contrib.auth.hashers import Argon2PasswordHasher


class OwaspArgon2Hasher(Argon2PasswordHasher):
    """Argon2 with OWASP's parameters. Django's take 100 MiB per hash, and a class signs in concurrently."""

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1
