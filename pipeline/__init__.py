"""opforge: an incremental replacement for PyTorch's torchgen.

`doit_tasks` is the whole Python API. Everything else is reached through the command line, and may change.
"""

__all__ = ["doit_tasks"]


def doit_tasks(*, prefix: str = "", **options: object) -> dict[str, object]:
    """Returns the tasks and the configuration for a dodo.py: `globals().update(opforge.doit_tasks())`.

    `options` are the command line's. They override the configuration file, and doit's variables override them.
    `prefix` starts the name of each task, so that one dodo.py can hold several builds.
    """
    from .tasks.namespace import doit_namespace

    return doit_namespace(prefix, options)
