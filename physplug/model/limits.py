"""How much a file or a call may ask for. Each is checked before the work that it would take."""

MAX_FILE_BYTES = 2**31
"""Of a scene file, and of each part of a snapshot."""
MAX_MESH_BYTES = 2**29
MAX_NESTING = 64
"""Of groups, repeats and instanced files."""
MAX_COPIES = 1_000_000
"""Actors, shapes, joints, labels and images that a file makes beyond those written out in it."""
MAX_INCLUDED = 200_000
"""Objects that a file takes from those that it includes."""
MAX_RUNS = 1_000_000
"""Of a sweep: its points times its backends."""
MAX_PICTURE_SIDE = 8192
MAX_GIF_PIXELS = 1_500_000_000
"""In all its frames together."""
MAX_CELLS = 2**24
"""Of a grid of tiles, and of all the layers of a Tiled map together."""
MAX_TILE_VERTICES = 256
"""Of one tile's polygons together."""
