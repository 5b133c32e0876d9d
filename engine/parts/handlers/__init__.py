"""The objects that generate, render and grade one part of a problem."""
