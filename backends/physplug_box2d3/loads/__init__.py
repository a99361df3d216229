"""What contacts and joints gave over a whole step, which Box2D 3 does not keep."""
