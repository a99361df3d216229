"""Marks as SVG, as a pillow image or on a pygame surface."""
