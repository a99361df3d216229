"""Many copies of one scene, stepped, observed and driven as arrays."""

from physplug.batch.batch import Batch, BatchState, JointReadings

__all__ = ["Batch", "BatchState", "JointReadings"]
