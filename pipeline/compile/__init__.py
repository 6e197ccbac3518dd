"""Compiles the generated code and the user's sources, and links them into a shared library."""
