"""Reads located YAML nodes and Python constants into the model."""
