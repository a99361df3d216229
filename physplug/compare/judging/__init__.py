"""From runs to verdicts. Nothing here starts a run."""
