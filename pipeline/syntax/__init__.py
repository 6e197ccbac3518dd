"""Reads text, YAML, Python constants and C++ definitions into values that know their place, without judging them."""
