"""The parts that a world is made of. None of them imports a handle."""
