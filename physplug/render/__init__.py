"""Pictures of scenes, worlds, recordings and comparisons."""

from physplug.render.html.report import write_report
from physplug.render.live import Viewport, draw
from physplug.render.pictures import save
from physplug.render.viewing import notebook_html, view

__all__ = ["Viewport", "draw", "notebook_html", "save", "view", "write_report"]
