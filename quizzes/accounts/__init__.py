"""Users, authentication, API tokens, rate limits, the audit log and personal data."""
