"""Computing on descriptions: convex pieces, mass properties, distances and transforms."""
