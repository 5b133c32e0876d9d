"""The sample course that `leastwise demo` creates."""
