"""The HTML player, and a comparison's report."""
