"""From a sketch, through a camera, to marks in pixels."""
