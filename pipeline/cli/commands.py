"""The commands, and what each is for."""

COMMANDS = {
    "generate": "write the C++ for the inputs, touching only what changed",
    "compile": "generate, then build a shared library",
    "check": "validate the inputs and write no output",
    "show": "show an operator: its schema, variants, kernels and generated code",
    "explain": "say what the next run would regenerate and recompile, and why",
    "coverage": "say how a backend serves each operator",
    "graph": "draw the task graph, with what the last run did",
    "watch": "generate or compile whenever an input is saved",
    "init": "start a library or a backend",
    "import": "print the YAML for the TORCH_LIBRARY blocks of C++ sources",
    "clean": "remove the files that opforge wrote",
    "cache": "look after the cache: key, stats, verify, prune",
    "torchgen": "stand in for python -m torchgen.gen",
    "backend-stubs": "stand in for python -m torchgen.gen_backend_stubs",
}
WITHOUT_SHARED_OPTIONS = ("init", "import", "torchgen", "backend-stubs")
