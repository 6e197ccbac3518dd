"""Bytes to located entries."""
