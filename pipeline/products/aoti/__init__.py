"""The C functions through which AOTInductor's compiled models call operators."""
