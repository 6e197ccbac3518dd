"""Bounds on input, far above real use. Past one, the run ends with a short refusal instead of exhausting memory."""

MAX_FILE_BYTES = 64 * 2**20
MAX_ENTRIES = 200_000
#: Without its comments.
MAX_ENTRY_CHARACTERS = 100_000
MAX_BACKEND_ITEMS = 50_000
MAX_FAMILY_ENTRIES = 1_000
MAX_DEPTH = 32
MAX_NODES = 500_000
MAX_ALIAS_NODES = 200_000
MAX_ALIAS_CHARACTERS = 16_000_000
MAX_SCHEMA_CHARACTERS = 16_000
#: Of an operator with its overload. The longest header name built from it must fit a file name's 255 bytes.
MAX_NAME_CHARACTERS = 180
#: Checking stops after this many errors.
MAX_ERRORS = 1_000
