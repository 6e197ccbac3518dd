"""The linker: it plans the outputs from the records of units, and fills frames with their fragments."""
