"""What the tests share, one job to a module.

`commands`, `files`, `marks`, `paths` and `samples` work without torch, so tests/unit may import them.
"""
