"""Derivatives: the formulas of a derivatives file, the backward nodes that they give, and the operators they serve."""
