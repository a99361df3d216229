"""Box2D 3, through pyb2d3."""
