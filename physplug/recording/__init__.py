"""Runs as arrays: taking, storing and measuring them."""
