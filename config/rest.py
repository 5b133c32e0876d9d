"""Settings for the REST API."""

KNOX_TOKEN_MODEL = "quizzes.Token"
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    # Per account, across all web processes.
    "DEFAULT_THROTTLE_RATES": {"requests": "6000/minute", "files": "300/minute"},
    "COERCE_DECIMAL_TO_STRING": False,
    "NON_FIELD_ERRORS_KEY": "__all__",  # as in Django's forms
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Leastwise",
    "VERSION": "1",
    "DESCRIPTION": "Courses, rosters, problem banks, quizzes, attempts, grades and jobs.",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay with their fields
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
