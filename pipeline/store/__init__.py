"""What outlives a run: the shared cache of records, and the state and files of each output folder."""
