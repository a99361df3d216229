"""Joints, composed of Chipmunk's constraints and some of our own."""
