"""What an engine is asked: the Driver, its specs and extensions, and the features it declares."""
