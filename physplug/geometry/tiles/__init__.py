"""Grids of tiles: the forms of their cells, their merged outlines, and what they hold."""
