"""The live actors, shapes, joints and zones."""
