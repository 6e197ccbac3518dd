"""Values that every layer shares: diagnostics, digests, limits, and the forms and fragments of outputs."""
