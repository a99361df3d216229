"""The errors up to which a hard scene counts as right."""

from physplug.testing.conformance.case import Tolerance

UNSEEN = Tolerance(0.02, "less than this is hard to see")
USABLE = Tolerance(0.05, "a first-order step at 60 Hz is off by a few percent")
EVERY_TRY = Tolerance(0.0, "the error is the share of tries that go wrong")
