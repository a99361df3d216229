"""Making the runs of a comparison."""
