"""The Python modules of a library."""
