"""Affectors, and the field that they add up to."""
