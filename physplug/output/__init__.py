"""Writing files safely, and tables and progress for a terminal."""
