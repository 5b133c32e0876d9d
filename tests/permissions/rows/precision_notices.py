from tests.permissions.roles import INSTRUCTOR, PermissionRow

ROWS = [PermissionRow("dismiss_precision_notices", INSTRUCTOR, "post")]
