"""The operating system: files, locks, worker processes and installed packages."""
