"""What there is to draw in a scene, whatever the moment and the camera."""
