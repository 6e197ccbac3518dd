"""The cases of the sweep of derived variants: a sample call, repeated with other dtypes, layouts and outputs."""

import random
import zlib
from itertools import chain, product, repeat
from typing import NamedTuple

import torch

from support.variant_samples import attempt, copied, label, map_tensors, tensors

INTEGERS = (torch.bool, torch.uint8, torch.int8, torch.int32, torch.int64)
DTYPES = (*INTEGERS, torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64, torch.complex128)
SCALAR_TYPES = ("Scalar", "Scalar?", "Scalar[]")
LAYOUTS = ("contiguous", "transposed", "channels_last", "expanded", "sliced")
#: An out is empty, has the wrong size, or has the right size and one of these layouts.
OUT_SHAPES = ("empty", "empty", "empty", "wrong", "contiguous", "transposed", "channels_last", "sliced")
#: Sums and products of values up to these overflow the dtype, or the next narrower one.
LARGE = {torch.bool: 2, torch.uint8: 255, torch.int8: 127, torch.int32: 2**30, torch.int64: 2**40, torch.float16: 6e4}
#: Promoting one of these pairs loses digits, or gives a third dtype.
AWKWARD_PAIRS = (
    (torch.float16, torch.int64),
    (torch.bfloat16, torch.int32),
    (torch.float32, torch.int64),
    (torch.float16, torch.bfloat16),
    (torch.float16, torch.float32),
    (torch.int8, torch.uint8),
    (torch.complex64, torch.float64),
)
#: The time or the memory that these operators take grows with their inputs' values.
NEEDS_SMALL_VALUES = ("polynomial", "bincount", "repeat_interleave", "binomial", "matrix_exp", "zeta", "gamma")


class Case(NamedTuple):
    """One call. Its arguments include the outs, which the variants that have none leave aside."""

    description: str
    arguments: dict
    #: The layouts are the sample's, so that rounding is no excuse for a difference.
    is_exact: bool
    #: It differs from an earlier case only in its outs.
    repeats_inputs: bool = False
    #: The name of a 0-dimensional argument that stays on CPU.
    cpu_scalar: str = ""


def short(dtype):
    return str(dtype).removeprefix("torch.")


def laid_out(tensor, layout):
    if layout == "transposed" and tensor.dim() > 1:
        return tensor.transpose(0, -1).contiguous().transpose(0, -1)
    if layout == "channels_last" and tensor.dim() > 2:
        return tensor.movedim(1, -1).contiguous().movedim(-1, 1)
    if layout == "expanded" and tensor.dim() > 0:
        return tensor[:1].contiguous().expand(tensor.shape)
    if layout == "sliced" and tensor.dim() > 0:
        return torch.stack([tensor, tensor], -1)[..., 1]
    return tensor.contiguous()


def with_data(sample, change):
    """Changes the tensors that hold data. Where some are floating-point, the others are indices or masks."""
    has_floats = any(tensor.dtype not in INTEGERS for tensor in tensors(sample))
    return map_tensors(lambda tensor: tensor if has_floats and tensor.dtype in INTEGERS else change(tensor), sample)


class Cases:
    """Makes the cases of one group. The same seed gives the same cases."""

    def __init__(self, group, samples, seed):
        self.group = group
        self.samples = sorted(samples, key=_interest, reverse=True)[:6]
        seed += zlib.crc32(label(group.functional).encode())
        self.random = random.Random(seed)
        self.generator = torch.Generator().manual_seed(seed)
        self.allows_large = not any(word in label(group.functional) for word in NEEDS_SMALL_VALUES)
        self.scalars = [a.name for a in group.functional.func.arguments.flat_all if str(a.type) in SCALAR_TYPES]

    def __iter__(self):
        yield from self.dtype_pairs()
        yield from self.awkward_pairs()
        yield from self.mixed_dtypes()
        yield from self.layouts()
        yield from self.repeated_tensors()
        yield from self.cpu_scalars()

    def dtype_pairs(self):
        """Yields every dtype of the inputs with every dtype of each out."""
        for dtype in DTYPES:
            arguments, results = self._first_accepted(dtype)
            positions = range(len(self.group.out.func.arguments.out))
            for position, out_dtype in product(positions, DTYPES):
                outs = self._outs(results, "empty", {position: out_dtype})
                description = f"{short(dtype)}, out {position} {short(out_dtype)}"
                is_first = position == 0 and out_dtype == DTYPES[0]
                yield Case(description, arguments | outs, is_exact=True, repeats_inputs=not is_first)

    def awkward_pairs(self):
        """Yields calls whose first input has another dtype than the rest, with an out that is wider than both."""
        sample = max(self.samples, key=lambda sample: len(tensors(sample)))
        if len(tensors(sample)) < 2:
            return
        for first, rest in (*AWKWARD_PAIRS, *map(reversed, AWKWARD_PAIRS)):
            dtypes = chain([first], repeat(rest))
            arguments = with_data(sample, lambda t, dtypes=dtypes: self._retyped(t, next(dtypes), self.allows_large))
            out_dtype = torch.complex128 if first.is_complex or rest.is_complex else torch.float64
            outs = self._outs(self._results(arguments, sample), "empty", {0: out_dtype})
            yield Case(f"{short(first)} then {short(rest)}, out {short(out_dtype)}", arguments | outs, is_exact=True)

    def mixed_dtypes(self, count=40):
        """Yields calls in which each input has a dtype of its own, and some are 0-dimensional or numbers."""
        for _ in range(count):
            sample = self.random.choice(self.samples)
            arguments, description = self._mixed(sample)
            out_dtype = self.random.choice((None, None, *DTYPES[3:]))
            outs = self._outs(self._results(arguments, sample), "empty", {0: out_dtype})
            yield Case(f"{description}, out {short(out_dtype)}", arguments | outs, is_exact=True)

    def layouts(self, count=40):
        """Yields calls with other layouts of the inputs and outs. Every fourth has mixed dtypes too."""
        for number in range(count):
            sample = self.random.choice(self.samples)
            arguments, dtypes = self._mixed(sample) if number % 4 == 3 else (sample, "")
            layouts = self._choices(LAYOUTS, len(tensors(sample)))
            remaining = iter(layouts)
            arguments = map_tensors(lambda tensor, remaining=remaining: laid_out(tensor, next(remaining)), arguments)
            out_shape = self.random.choice(OUT_SHAPES)
            outs = self._outs(self._results(arguments, sample), out_shape, {})
            yield Case(f"{dtypes} {' '.join(layouts)}, out {out_shape}".strip(), arguments | outs, is_exact=False)

    def repeated_tensors(self):
        """Yields calls of a foreach operator in which a tensor comes again at another index."""
        sample = self.samples[0]
        if not label(self.group.functional).startswith("_foreach_") or len(sample["self"]) != 2:
            return
        first, second = sample["self"]
        outs = self._outs(self._results(sample, sample), "empty", {})
        yield Case("one tensor twice in self", sample | outs | {"self": [first, first]}, is_exact=True)
        for name, value in sample.items():
            if name != "self" and isinstance(value, list) and tensors(value):
                yield Case(f"{name} is self reversed", sample | outs | {name: [second, first]}, is_exact=True)

    def cpu_scalars(self):
        """Yields calls of a pointwise operator in which one of several tensors is a scalar on CPU."""
        sample = self.samples[0]
        names = [name for name, value in sample.items() if isinstance(value, torch.Tensor)]
        if "pointwise" not in self.group.functional.tags or len(names) < 2:
            return
        for name in names:
            arguments = sample | {name: sample[name].flatten()[0].clone()}
            outs = self._outs(self._results(arguments, sample), "empty", {})
            yield Case(f"{name} is a CPU scalar", arguments | outs, is_exact=True, cpu_scalar=name)

    def _choices(self, options, count):
        """Returns one option for each tensor. Half of the time it is the same for all."""
        if self.random.random() < 0.5:
            return [self.random.choice(options)] * count
        return self.random.choices(options, k=count)

    def _first_accepted(self, dtype):
        """Returns a call with data of this dtype, and its results. Large values are tried before small ones."""
        samples = self.random.choice(self.samples), self.samples[0]
        for is_large, sample in product((self.allows_large, False), samples):
            arguments = with_data(sample, lambda tensor, large=is_large: self._retyped(tensor, dtype, large))
            results = attempt(self.group.functional, copied(arguments))
            if not isinstance(results, Exception):
                return arguments, results
        return arguments, self._results(sample, sample)

    def _mixed(self, sample):
        is_large = self.allows_large and self.random.random() < 0.5
        dtypes = iter(self._choices(DTYPES, len(tensors(sample))))
        words = []

        def changed(tensor):
            dtype = next(dtypes)
            is_zero_dim = self.random.random() < 0.15 and tensor.numel() > 0
            words.append(short(dtype) + ("[]" if is_zero_dim else ""))
            return self._retyped(tensor.flatten()[0] if is_zero_dim else tensor, dtype, is_large)

        arguments = with_data(sample, changed)
        for name in self.scalars:
            if arguments.get(name) is not None and self.random.random() < 0.5:
                number = self.random.choice((True, 3, 3, 2.5, 2.5, 300, 1e5, 1 + 2j)[: 8 if self.allows_large else 5])
                arguments[name] = [number] * len(arguments[name]) if isinstance(arguments[name], list) else number
                words.append(f"{name}={number}")
        return arguments, " ".join(words) + (" large" if is_large else "")

    def _retyped(self, tensor, dtype, is_large):
        noise = torch.rand(tensor.shape, dtype=torch.float64, generator=self.generator)
        if is_large:
            values = (0.3 + 0.7 * noise) * LARGE.get(dtype, 1e5)
            if dtype.is_signed:
                values = torch.where(torch.rand(tensor.shape, generator=self.generator) < 0.25, -values, values)
        else:
            values = tensor.real.double() * (1 - 1e-4 * noise if tensor.is_floating_point() else 1)
        if dtype.is_complex:
            values = torch.complex(values, values * noise)
        return (values.long() if dtype in INTEGERS else values).to(dtype)

    def _results(self, arguments, sample):
        """Returns the functional results. If CPU refuses the call, the sample's stand in, to make outs from."""
        results = attempt(self.group.functional, copied(arguments))
        return attempt(self.group.functional, copied(sample)) if isinstance(results, Exception) else results

    def _outs(self, results, shape, dtypes):
        """Returns out arguments for these results. `dtypes` has those that are not the result's, by position."""
        names = [argument.name for argument in self.group.out.func.arguments.out]
        outs = {}
        for position, result in enumerate(results[: len(names)] if isinstance(results, tuple) else [results]):
            dtype = dtypes.get(position)
            result = torch.empty(0) if result is None else result
            outs[names[position]] = map_tensors(lambda tensor, dtype=dtype: _out(tensor, shape, dtype), result)
        return outs


def _out(result, shape, dtype):
    sizes = {"empty": (0,), "wrong": (result.numel() + 1,)}.get(shape, result.shape)
    return laid_out(torch.ones(sizes, dtype=dtype or result.dtype), shape)


def _interest(sample):
    """Prefers samples that leave the dtype open and have many dimensions above 1, in which layouts differ."""
    dimensions = [sum(size > 1 for size in tensor.shape) for tensor in tensors(sample)]
    return sample.get("dtype") is None, min(max(dimensions, default=0), 3), sum(map(bool, dimensions))
