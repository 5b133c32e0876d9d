from tests.permissions.roles import ADMINISTRATOR, EVERYONE, PermissionRow

ROWS = [PermissionRow("healthz", EVERYONE), PermissionRow("status", ADMINISTRATOR)]
