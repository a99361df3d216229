"""physplug."""
