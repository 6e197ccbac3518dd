"""C++ expressions that take a call's results apart, and that put a function's results together."""


def results_of(count: int) -> list[str]:
    """Returns an expression for each of the `count` values in the variable `opforge_result`."""
    if count == 1:
        return ["opforge_result"]
    return [f"std::get<{position}>(opforge_result)" for position in range(count)]


def returning(values: list[str], make_tuple: str) -> str:
    """Returns the expression that returns `values`, or "" for none. `make_tuple` is a tuple type or a function."""
    if not values:
        return ""
    if len(values) == 1:
        return values[0]
    return f"{make_tuple}({', '.join(values)})"
