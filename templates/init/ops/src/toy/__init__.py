"""The toy operators. Their functions are generated from ops.yaml."""

import sys
from pathlib import Path

import torch

from .functions import *  # noqa: F403

# In an editable install, the package has a second folder for what is built.
_folders = map(Path, sys.modules[__name__].__path__)
torch.ops.load_library(next(path for folder in _folders for path in folder.glob("libtoy.so")))
