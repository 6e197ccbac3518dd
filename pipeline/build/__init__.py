"""One run: its settings, its recorded inputs, and the stages parse, group, index and emit."""
