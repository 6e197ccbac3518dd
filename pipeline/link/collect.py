"""Collects what a unit emits into the contents of its record, and checks each fragment against the declared forms."""

from collections.abc import Iterable, Mapping
from io import StringIO

from ..base.diagnostics import nearest
from ..base.forms import Claim, Emitted, Form, Fragment, Output, ProductError
from .record import Contents


def collect(unit: str, emitted: Iterable[Emitted], target_forms: Mapping[str, Form]) -> Contents:
    """Raises ProductError at the first fragment whose form or slot is not declared.

    A fragment may have one of `target_forms`, or a form that the unit itself has emitted before it.
    """
    contents = Contents(pieces={}, marked=[], claims={}, forms=[])
    forms = target_forms
    for item in emitted:
        if isinstance(item, Fragment):
            output, slot, text, fact = item
            texts = contents.pieces.setdefault(output, {})
            if slot not in texts:
                form = forms.get(output.form)
                if form is None or slot not in form.slots or form.slots[slot].nested is not None:
                    raise ProductError(_what_is_wrong(unit, item, forms))
                texts[slot] = StringIO(newline="")
            if fact is not None:
                contents.marked.append((item, texts[slot].tell()))
            texts[slot].write(text)
        elif isinstance(item, Claim):
            contents.claims.setdefault((item.name, item.returns), item)
        else:
            contents.forms.append(item)
            forms = {**forms, item.name: item}
            # The unit that declares a form adds an empty piece to each file that must exist, which brings it about.
            for path in item.always:
                contents.pieces.setdefault(Output(path, item.name), {})
    return contents


def _what_is_wrong(unit: str, fragment: Fragment, forms: Mapping[str, Form]) -> str:
    (path, form), slot = fragment.output, fragment.slot
    if form not in forms:
        return _with_hint(f"'{unit}' adds to {path} with the form '{form}', which no product declares", form, forms)
    if slot not in forms[form].slots:
        problem = f"'{unit}' fills the slot '{slot}', which the form '{form}' does not declare"
        return _with_hint(problem, slot, forms[form].slots)
    return f"'{unit}' fills the slot '{slot}' of the form '{form}', which holds a nested frame"


def _with_hint(problem: str, name: str, known: Iterable[str]) -> str:
    hint = nearest(name, known)
    return f"{problem}; {hint}" if hint else problem
