"""Plugin hooks, their discovery, and the choice of a backend."""
