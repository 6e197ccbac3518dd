"""Typed facts about each torch release, read from the TOML files beside this module."""
