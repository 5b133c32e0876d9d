class BusinessRuleError(Exception):
    """A write that violates a business rule. The message is shown to the user."""
