"""What the tests share, one job to a module.

tests/unit may import only the modules that work without torch, which are those that do not import `installed_torch`.
"""
