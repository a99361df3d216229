"""Scene files: our own JSON and TOML, R.U.B.E, Physix, robots and Tiled maps."""

from physplug.formats.loading import load, shipped_scenes
from physplug.formats.saving import save
from physplug.formats.scene_format import SceneFormat

__all__ = ["SceneFormat", "load", "save", "shipped_scenes"]
