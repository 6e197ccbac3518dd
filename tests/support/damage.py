"""Damaging a file as a failing disk or an interrupted copy would."""


def damage(path, rng):
    """Cuts the file short, or flips some of its bits."""
    data = bytearray(path.read_bytes())
    if rng.random() < 0.25:
        del data[rng.randrange(1, len(data)) :]
    else:
        # Most of a small database is padding, where a flipped bit would test nothing.
        positions = [position for position, byte in enumerate(data) if byte or position < 100]
        for position in rng.sample(positions, min(len(positions), rng.choice([1, 1, 20]))):
            data[position] ^= 1 << rng.randrange(8)
    path.write_bytes(data)
