"""Triangle meshes, from OBJ, STL, Collada and glTF files or given in code."""
