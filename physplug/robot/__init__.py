"""Jointed actors seen as a robot: joint arrays, forward kinematics and statics."""

from physplug.robot.robot import Robot

__all__ = ["Robot"]
