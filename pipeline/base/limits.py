"""Bounds on input, far above real use. Past one, the run ends with a short refusal instead of exhausting memory."""

MAX_FILE_BYTES = 64 * 2**20
#: The entries in one list of operators.
MAX_ENTRIES = 200_000
#: The length of one entry, without its comments.
MAX_ENTRY_CHARACTERS = 100_000
#: The items in all the lists of one backend's file.
MAX_BACKEND_ITEMS = 50_000
MAX_FAMILY_ENTRIES = 1_000
#: The levels of nested YAML lists and mappings.
MAX_DEPTH = 32
#: The YAML values in one file.
MAX_NODES = 500_000
#: The values, and the characters, that the YAML aliases of one file expand to.
MAX_ALIAS_NODES = 200_000
MAX_ALIAS_CHARACTERS = 16_000_000
MAX_SCHEMA_CHARACTERS = 16_000
#: The length of an entry's `outputs`.
MAX_OUTPUTS_CHARACTERS = 4_000
#: The length of an operator's name with its overload. The longest header name built from it must fit in 255 bytes.
MAX_NAME_CHARACTERS = 180
#: Checking stops after this many errors.
MAX_ERRORS = 1_000
