"""Box2D's routines on shapes alone, which need no world."""
