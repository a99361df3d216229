"""The protocols that programs are written against. Without type arguments, they are 2D."""
