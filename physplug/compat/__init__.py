"""Stand-ins for other libraries, which run their programs on any backend."""
