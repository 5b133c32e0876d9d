"""LTI 1.3 Advantage: launches, deep linking, roster sync and grade passback."""
