"""MJCF. MuJoCo compiles the file, and its model is mapped to a scene."""
