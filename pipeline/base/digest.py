"""Content hashes. xxhash guards against accidents, not against forgery."""

from collections.abc import Callable, Iterable

from xxhash import xxh3_128_hexdigest

Digest = str
#: One thing that a result depends on: a label for people, and its digest.
Ingredient = tuple[str, Digest]


of_bytes: Callable[[bytes], Digest] = xxh3_128_hexdigest


def of_text(text: str) -> Digest:
    return xxh3_128_hexdigest(text.encode("utf-8", "surrogatepass"))


def of_ingredients(ingredients: Iterable[Ingredient]) -> Digest:
    return of_text("\0".join(map("\0".join, ingredients)))
