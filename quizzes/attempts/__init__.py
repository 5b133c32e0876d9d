"""Starting, saving, submitting, grading and reviewing attempts."""
