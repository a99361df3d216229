"""Scene files: our own JSON and TOML, R.U.B.E and Physix."""

from physplug.formats.loading import load, shipped_scenes
from physplug.formats.scene_format import SceneFormat

__all__ = ["SceneFormat", "load", "shipped_scenes"]
