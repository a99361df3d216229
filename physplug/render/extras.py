"""The libraries of the `view` extra."""

import importlib
import os

from physplug.model.errors import BackendUnavailableError

_PACKAGES = {"PIL": "pillow", "pygame": "pygame-ce"}


def require(purpose: str, *modules: str) -> None:
    # pygame would greet on standard output, which is for results.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError:
            raise BackendUnavailableError(
                f"{purpose} needs {_PACKAGES[module]}. Get it with: pip install 'physplug[view]'"
            ) from None
