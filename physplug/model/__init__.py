"""Frozen, validated descriptions of what a world holds. Imports nothing else of ours."""
