"""The live window, and what it plays."""
