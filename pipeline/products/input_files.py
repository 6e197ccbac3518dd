"""The files that a run has read, by their purpose. Targets and products get their input from here, never from disk."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from ..syntax.input_file import InputFile


class InputFiles(NamedTuple):
    """A file that the run does not need is None."""

    #: ATen's native_functions.yaml and tags.yaml.
    aten_operators: InputFile | None
    tags: InputFile | None
    libraries: tuple[InputFile, ...]
    backends: tuple[InputFile, ...]
    #: The C++ files that must define every kernel.
    impl: tuple[InputFile, ...]
    #: The user's overrides of our templates, by the template's name.
    overrides: Mapping[str, InputFile]
    #: A selective build's YAML.
    selection: InputFile | None
    #: The `fallback_ops.py` that lists the operators with AOTInductor shims.
    shim_lists: InputFile | None
    #: The `aot.py` of each native-AOT kernel.
    native_aot: tuple[InputFile, ...]
    #: The files for `--derivatives`.
    derivatives: tuple[InputFile, ...] = ()
    #: ATen's derivatives.yaml, and the files of PyTorch's autograd generator that have tables of operators, by name.
    aten_derivatives: InputFile | None = None
    autograd_tables: Mapping[str, InputFile] = MappingProxyType({})
