"""Reads the TORCH_LIBRARY blocks of C++ sources, for `opforge import`. Nothing here preprocesses or compiles."""
