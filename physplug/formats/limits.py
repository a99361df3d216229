"""How much a scene file may ask for."""

MAX_FILE_BYTES = 2**31
MAX_NESTING = 64
"""Of groups, repeats and instanced files."""
MAX_OBJECTS = 10_000_000
"""Actors, shapes, joints, labels and images together, once repeats and instances are expanded."""
