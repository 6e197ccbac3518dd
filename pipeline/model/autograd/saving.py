"""What a reverse formula needs from the forward call.

A formula that asks a tensor only for its sizes or its dtype does not keep it alive: the answer is saved instead.
"""

import re
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from ...syntax.cpp_expression import Expression
from ..schema import Argument
from ..schema_types import Type


class Property(Enum):
    """Something about a value that is saved in its place. Its value ends the name under which it is saved."""

    SIZES = "_sym_sizes"
    SIZES_IF_PRESENT = "_sym_sizes_opt"
    SIZE = "_sym_argsize_"
    STRIDES = "_sym_strides"
    BLOCK_SIZE = "_self_sym_blocksize_opt"
    OPTIONS = "_options"
    NUMEL = "_numel"
    SYM_NUMEL = "_sym_numel"
    DTYPE = "_scalar_type"
    DIM = "_dim"
    LAYOUT = "_layout"
    IS_CONJ = "_conjugate"
    GEOMETRY = "_geometry"
    #: The sizes and options, from which `zeros_like` is made later.
    ZEROS = "_info"
    SIZES_OF_EACH = "_args_sizes"
    SYM_SIZES_OF_EACH = "_args_sizes_symint"
    DTYPE_OF_EACH = "_args_scalartypes"


#: The property that `x.method()` asks a tensor for.
_METHODS = {
    "sym_sizes": Property.SIZES,
    "sym_strides": Property.STRIDES,
    "sym_blocksize": Property.BLOCK_SIZE,
    "options": Property.OPTIONS,
    "numel": Property.NUMEL,
    "sym_numel": Property.SYM_NUMEL,
    "scalar_type": Property.DTYPE,
    "dim": Property.DIM,
    "layout": Property.LAYOUT,
    "is_conj": Property.IS_CONJ,
}
#: The property that `function(x)` asks for, by the function and the type of `x`.
_FUNCTIONS = {
    ("zeros_like", "Tensor"): Property.ZEROS,
    ("TensorGeometry", "Tensor"): Property.GEOMETRY,
    ("to_args_sizes", "Tensor[]"): Property.SIZES_OF_EACH,
    ("to_args_sizes_symint", "Tensor[]"): Property.SYM_SIZES_OF_EACH,
    ("to_args_scalartypes", "Tensor[]"): Property.DTYPE_OF_EACH,
}

_PLAIN_TYPES = (
    "Tensor",
    "int",
    "SymInt",
    "float",
    "bool",
    "str",
    "Scalar",
    "ScalarType",
    "Layout",
    "Device",
    "MemoryFormat",
)
#: The types that a node can own, and that compiled autograd can take from it. A list's size is left out.
_SAVABLE_TYPES = frozenset(
    [
        *_PLAIN_TYPES,
        *[f"{name}?" for name in _PLAIN_TYPES],
        "Tensor[]",
        "Tensor?[]",
        "int[]",
        "int[]?",
        "SymInt[]",
        "SymInt[]?",
        "float[]",
        "float[]?",
        "Scalar[]",
        "bool[]",
    ]
)


def unsized(type: Type) -> str:
    """Returns the type's text without the size of its list: `int[]` for `int[2]`."""
    return re.sub(r"\d+\]", "]", type.text)


def can_be_saved(type: Type) -> bool:
    return unsized(type) in _SAVABLE_TYPES


class Saved(NamedTuple):
    """An argument or a result that a node keeps, or one property of it."""

    source: Argument
    is_result: bool
    property: Property | None = None
    #: The dimension of `Property.SIZE`, as the formula spells it.
    dimension: str = ""

    def name(self) -> str:
        """Returns the variable that stands for it when the formula is evaluated."""
        if self.property is None:
            return self.source.name
        return self.source.name + self.property.value + self.dimension.replace("-", "minus_")


class Question(NamedTuple):
    """A part of a formula that asks for a property, from the offset `start` up to `end`."""

    start: int
    end: int
    answer: Saved


class Needs(NamedTuple):
    """All that one formula needs."""

    questions: list[Question]
    #: The values that it needs whole.
    whole: list[Saved]

    @property
    def saved(self) -> list[Saved]:
        return [*[question.answer for question in self.questions], *self.whole]


def needs_of(expression: Expression, values: Mapping[str, Saved], *, counts_every_word: bool) -> Needs:
    """`values` has each argument and result, by name.

    With `counts_every_word`, a value is also saved if its name is only a method's, or stands in a string or a comment.
    """
    questions: list[Question] = []
    whole_names = set()
    for position, token in enumerate(expression.tokens):
        is_part_of_question = questions and token.offset < questions[-1].end
        if token.text in values and expression.is_variable(position) and not is_part_of_question:
            question = _question_about(position, expression, values)
            if question is None:
                whole_names.add(token.text)
            else:
                questions.append(question)
    if counts_every_word:
        whole_names.update(re.findall(r"\w+", replace_questions(expression, questions, [""] * len(questions))))
    return Needs(questions, [saved for name, saved in values.items() if name in whole_names])


def replace_questions(expression: Expression, questions: list[Question], replacements: list[str]) -> str:
    """Returns the text of the expression, with each of its questions replaced."""
    text = expression.text
    for question, replacement in reversed(list(zip(questions, replacements, strict=True))):
        text = text[: question.start] + replacement + text[question.end :]
    return text


def _question_about(position: int, expression: Expression, values: Mapping[str, Saved]) -> Question | None:
    """Returns the question that is put to the value whose name stands at `position`, if it is put to any."""
    tokens = expression.tokens
    value = values[tokens[position].text]
    type_text = value.source.type.text

    def question(first: int, last: int, property: Property, dimension: str = "") -> Question:
        return Question(tokens[first].offset, tokens[last].end, value._replace(property=property, dimension=dimension))

    if type_text == "Tensor?" and expression.has(position + 1, "->", "sym_sizes", "(", ")"):
        return question(position, position + 4, Property.SIZES_IF_PRESENT)
    if type_text == "Tensor" and expression.has(position + 1, ".") and expression.has(position + 3, "("):
        method = tokens[position + 2].text
        if method in _METHODS and expression.has(position + 4, ")"):
            return question(position, position + 4, _METHODS[method])
        last = position + 6 if expression.has(position + 4, "-") else position + 5
        if method == "sym_size" and expression.has(last, ")"):
            dimension = "".join(token.text for token in tokens[position + 4 : last])
            word = tokens[last - 1].text
            # Any other name means nothing while the forward call runs.
            if word.isdecimal() or (word in values and not values[word].is_result):
                return question(position, last, Property.SIZE, dimension)
    if position >= 2 and expression.has(position - 1, "(", value.source.name, ")"):
        function = position - 2
        asked = _FUNCTIONS.get((tokens[function].text, type_text))
        if asked and expression.is_variable(function):
            return question(function, position + 1, asked)
        if asked and expression.has(function - 2, "at", "::") and not expression.has(function - 3, "::"):
            return question(function - 2, position + 1, asked)
    return None
