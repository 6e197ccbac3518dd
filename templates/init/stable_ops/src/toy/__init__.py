"""The toy operators. Their functions are generated from ops.yaml."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from .functions import *  # noqa: F403

# In an editable install, the package has a second folder for what is built.
_folders = map(Path, sys.modules[__name__].__path__)
torch.ops.load_library(next(path for folder in _folders for path in folder.glob("libtoy.so")))
import_module(".fake_kernels", __name__)


# The stable ABI has no autograd, so gradients are registered here.
def _keep_factor(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.factor = inputs[2]


def _scale_add_backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
    return grad * ctx.factor, grad, None


torch.library.register_autograd("toy::scale_add", _scale_add_backward, setup_context=_keep_factor)
