"""Importing this module adds the device "toy" to torch, and the module itself as `torch.toy`."""

import sys
from pathlib import Path

import torch

Event = torch.Event
Stream = torch.Stream
current_device = torch.accelerator.current_device_index
current_stream = torch.accelerator.current_stream
set_device = torch.accelerator.set_device_index
synchronize = torch.accelerator.synchronize


def device(which: torch.device | str | int | None) -> torch.accelerator.device_index:
    """A context in which that device is the current one."""
    return torch.accelerator.device_index(torch.device(which).index if isinstance(which, torch.device | str) else which)


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def device_count() -> int:
    return 2


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


# Random operators fall back to the CPU, so the device's random state is the CPU's.


def manual_seed_all(seed: int) -> None:
    torch.default_generator.manual_seed(seed)


def get_rng_state(device: object = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(state: torch.Tensor, device: object = None) -> None:
    torch.set_rng_state(state)


def _is_in_bad_fork() -> bool:
    return False


torch.ops.load_library(Path(__file__).parent / "build" / "libtoy.so")
torch.utils.rename_privateuse1_backend("toy")
torch._register_device_module("toy", sys.modules[__name__])
torch.utils.generate_methods_for_privateuse1_backend()
