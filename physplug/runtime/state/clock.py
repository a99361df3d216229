"""Simulated time, and the accumulator that turns frame times into fixed steps."""

from msgspec import Struct

# Frame times that add up to a whole step may fall this share short of it by rounding.
_ROUNDING = 1e-9


class Clock(Struct, forbid_unknown_fields=True):
    """Part of a stored snapshot."""

    time_step: float
    fixed_steps: int = 0
    other_steps: int = 0
    other_time: float = 0.0
    """Kept apart from the fixed steps, so that `time` gathers no rounding from them."""
    owed: float = 0.0
    """Elapsed time that no step has covered yet."""
    time_scale: float = 1.0
    max_elapsed: float = 0.25

    @property
    def time(self) -> float:
        return self.fixed_steps * self.time_step + self.other_time

    @property
    def steps(self) -> int:
        return self.fixed_steps + self.other_steps

    @property
    def step_is_due(self) -> bool:
        return self.owed >= self.time_step * (1 - _ROUNDING)

    def share_out(self, elapsed: float) -> tuple[float, float]:
        """Of a frame's time: the simulated time that is owed for it, and what is dropped."""
        kept = min(elapsed, max(self.max_elapsed, self.time_step))
        return kept * self.time_scale, elapsed - kept
