"""The benchmark scenes, and how `physplug bench` times them."""
