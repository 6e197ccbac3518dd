"""Keeps an object whose generated headers have changed only in declarations that its source cannot name.

declarations.py divides a generated header into declarations and the rest. difference.py compares two versions of
headers, and usage.py finds the names in a preprocessed source. verdict.py puts the two together, and is the interface:
launcher.py and `opforge compile` both ask it. docs/keeping.md has the argument for its soundness.
"""
