"""The class header and the Register files of an out-of-tree backend."""
