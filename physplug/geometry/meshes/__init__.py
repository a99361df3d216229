"""Triangle meshes, from OBJ and STL files or given in code."""
