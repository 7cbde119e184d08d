"""Features, which are recipes, and the Transforms that they are made of."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import mul
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from pydantic import ConfigDict

from auction_core._api.component import Component, encode
from auction_core._api.errors import AuctionError, PluginError, plugin_fault
from auction_core._api.sql import Sql
from auction_core._api.typical import WordValues, common_words


class Transform(Component):
    """The arithmetic of a Feature. Whatever was learnt in training is held in its fields.

    `apply` takes one read-only array for each input and is the only code that runs, in training
    and in prediction. An input of width 1 has shape (n,); a block has shape (n, width); text is
    an object array. End `kind` with a version such as `.v1`, and change it with the arithmetic.
    """

    # No config names a Transform, and to read docstrings from the source slows every start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    rowwise: ClassVar[bool] = False
    """Each output row depends on the same input row alone. Then `apply` may be given only the
    rows that are needed, or each distinct word once."""

    linear: ClassVar[bool] = False
    """`apply(x @ B, *rest) == apply(x, *rest) @ B` for any matrix B, as for a smooth. Then a
    model applies its coefficients first, and transforms one column for each class."""

    takes_sparse: ClassVar[bool] = False
    """Sparse inputs arrive as scipy CSR arrays of shape (n, width), not made dense."""

    commutative: ClassVar[bool] = False
    """The order of the inputs does not matter, so every order is the same Feature."""

    keeps_values: ClassVar[bool] = False
    """It returns its one input, at most filled in and bounded. The result then counts as the column
    itself, for example in `model.monotone`."""

    reads_values: ClassVar[bool] = True
    """False if it asks only whether its inputs are missing, so that no direction applies to it."""

    _takes_coded: ClassVar[bool] = False

    if TYPE_CHECKING:  # These signatures let a subclass name its own inputs.

        def apply(self, *columns: Any, **_: Any) -> Any: ...

        def to_sql(self, *sql_and_columns: Any, **_: Any) -> Any: ...

    else:

        def apply(self, *columns: Any) -> Any:
            """Return an array, dense or sparse, of shape (n,) or (n, output_width)."""
            raise NotImplementedError("a Transform must define apply")

        def to_sql(self, sql: Sql, *columns: Any) -> Any:
            """`apply` for one row, if the model is to be exported. A single column is one
            expression and a block is a list of them, in the inputs and in the result."""
            raise NotImplementedError

    def output_width(self, inputs: Sequence["Feature"]) -> int:
        """The number of columns that `apply` returns: by default, that of the widest input."""
        return max((feature.width for feature in inputs), default=1)

    def is_sound(self, inputs: Sequence["Feature"]) -> bool:
        """Whether the fields' shapes and indices fit each other and the inputs. A file in which
        they do not is refused as damaged."""
        return True

    def describe(self, inputs: Sequence["Feature"]) -> str:
        """A name for people, which should read like a formula."""
        words = [word for word in self.kind.split(".") if not word.removeprefix("v").isdigit()]
        options = [
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self
            if isinstance(value, int | float | str)
        ]
        return f"{words[-1]}({', '.join([feature.name for feature in inputs] + options)})"

    def describe_column(self, inputs: Sequence["Feature"], index: int) -> str | None:
        """A name for one column of a block, or None to number it after the block's name."""
        return None

    def compacted(self, own: "Feature", steps: Sequence["Feature"]) -> dict["Feature", "Transform"]:
        """For a tagger's `model.compact`: Transforms that take less room and give nearly the same
        values, to stand in `own` or in the `steps` that read it. `steps` are all the model's."""
        return {}

    def known_words(self) -> Sequence[str]:
        """If it turns words into latent values, the words that it knows, the commonest first. Its
        columns, and those made from them, are then named by their typical words."""
        return ()

    def of(self, *inputs: "Feature") -> "Feature":
        """The Feature that applies this Transform to `inputs`."""
        return Feature(self, inputs)


class Feature:
    """A recipe for one column, or for a block of columns. It holds no data.

    Two Features with the same recipe are equal. `block[3]`, `block[:10]` and iteration pick
    columns, and `a * b` is a product.
    """

    __slots__ = ("_digest", "_label", "_name", "_origin", "inputs", "transform", "width")

    def __init__(self, transform: Transform, inputs: Sequence["Feature"]) -> None:
        digests, origin = [], FROM_DATA
        try:
            for feature in inputs:
                if not isinstance(feature, Feature):
                    raise TypeError("`of` takes Features, not their values")
                digests.append(feature._digest)
                origin = max(origin, feature._origin)
            recipe = _PRODUCT_RECIPE if transform is _PRODUCT else _recipe_of(transform)
        except (TypeError, AttributeError) as error:
            raise PluginError(f"transform {type(transform).__name__}: {error}") from error
        if transform.commutative:
            digests.sort()
        self.transform = transform
        self.inputs = tuple(inputs)
        self.width = transform.output_width(self.inputs)
        self._digest: bytes = hashlib.sha256(recipe + b"".join(digests)).digest()[:16]
        self._label: str | None = None
        self._name: str | None = None
        # isinstance is slow to say no of a pydantic model.
        private = _Private in type(transform).__mro__
        self._origin: int = max(origin, cast(_Private, transform).origin()) if private else origin

    @property
    def name(self) -> str:
        """A name for people. It plays no part in the Feature's identity."""
        if not (self._label or self._name):
            try:
                self._name = self.transform.describe(self.inputs)
            except (AuctionError, RecursionError):
                raise
            except Exception as error:
                who = f"transform {self.transform.kind!r}"
                raise PluginError(
                    f"{who} failed to give its name: {plugin_fault(error)}"
                ) from error
        return self._label or self._name or ""

    @property
    def uses_fit(self) -> bool:
        """Whether the recipe holds fitted coefficients, so that experts may not read its values."""
        return self._origin >= FROM_FIT

    def named(self, name: str) -> "Feature":
        """The same Feature under another name."""
        twin = object.__new__(Feature)
        for slot in self.__slots__:
            setattr(twin, slot, getattr(self, slot))
        twin._label = name
        return twin

    def shift(self, offset: int, *, within: "Feature") -> "Feature":
        """The value `offset` rows later (earlier if negative) in the same run of equal ids.

        Past either end of the run, numbers are zero and text is empty.
        """
        return Shift(offset=offset).of(self, within) if offset else self

    def __getitem__(self, key: int | slice | Sequence[int]) -> "Feature":
        everything = range(self.width)
        if isinstance(key, slice):
            columns = tuple(everything[key])
        elif isinstance(key, int | np.integer):
            columns = (everything[key],)
        else:
            columns = tuple(everything[index] for index in key)
        if not columns:
            raise IndexError(f"{key} picks no column of {self.name}")
        if len(columns) == self.width and columns == tuple(everything):
            return self
        if type(self.transform) is Pick:
            return self.inputs[0][[self.transform.columns[index] for index in columns]]
        if type(self.transform) is Stack and len(self.inputs) == self.width:
            return stack([self.inputs[index] for index in columns])
        return Pick(columns=columns).of(self)

    def __iter__(self) -> Iterator["Feature"]:
        return (self[index] for index in range(self.width))

    def __len__(self) -> int:
        return self.width

    def __mul__(self, other: "Feature") -> "Feature":
        if not isinstance(other, Feature):
            return NotImplemented
        if len({self.width, other.width} - {1}) > 1:
            raise ValueError(f"cannot multiply blocks of width {self.width} and {other.width}")
        return Feature(_PRODUCT, _factors(self) + _factors(other))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Feature) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<Feature {self.name}>"


FROM_DATA, FROM_FIT, FROM_RESPONSE = range(3)
SEQUENCE, DOCUMENT = "<sequence>", "<document>"
"""The columns that give each row the id of its sentence, and of its document."""


class _Private(Transform):
    """A Transform that can bring knowledge of the response into a recipe."""

    def origin(self) -> int:
        return FROM_FIT


class Column(Transform):
    """A column of the Table. The evaluator supplies its values."""

    kind = "column.v1"
    name: str
    width: int = 1

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return self.name


class Pick(Transform):
    """Some columns of a block."""

    kind = "pick.v1"
    rowwise = takes_sparse = True
    columns: tuple[int, ...]

    def apply(self, block: Any) -> Any:
        first, last = self.columns[0], self.columns[-1]
        if self.columns == tuple(range(first, last + 1)):
            return block[:, first : last + 1]
        return block[:, list(self.columns)]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.columns)

    def describe(self, inputs: Sequence[Feature]) -> str:
        block, first, last = inputs[0], self.columns[0], self.columns[-1]
        if len(self.columns) == 1:
            own, latent = block.transform.describe_column(block.inputs, first), _latent(block)
            typical = latent.typical(first) if latent and (latent.are_classes or not own) else ""
            return (own or f"{block.name}#{first}") + f"{{{typical}}}" * bool(typical)
        if len(self.columns) == last - first + 1:
            return f"{block.name}#{first}..{last}"
        return f"{block.name}#({len(self.columns)} of {min(self.columns)}..{max(self.columns)})"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return len(inputs) == 1 and 0 <= min(self.columns) <= max(self.columns) < inputs[0].width


class Shift(Transform):
    """The input moved along its run of rows. The evaluator supplies its values."""

    kind = "shift.v1"
    linear = True
    offset: int

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{inputs[0].name}@{self.offset:+d}"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])


class Product(Transform):
    """The product of its inputs. A single column multiplies each column of a block."""

    kind = "product.v1"
    rowwise = commutative = True

    def apply(self, *factors: np.ndarray) -> np.ndarray:
        blocks = [factor[:, None] if factor.ndim == 1 else factor for factor in factors]
        result = blocks[0]
        for block in blocks[1:]:
            result = result * block
        return result

    def to_sql(self, sql: Sql, *factors: Any) -> list[Any]:
        blocks = [sql.columns(factor) for factor in factors]
        width = max(map(len, blocks))
        return [reduce(mul, (block[at % len(block)] for block in blocks)) for at in range(width)]

    def describe(self, inputs: Sequence[Feature]) -> str:
        names = [_bracketed(feature.name) for feature in inputs]
        powers = {name: names.count(name) for name in names}
        return " * ".join(f"{name}^{n}" if n > 1 else name for name, n in powers.items())

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([item[index] if item.width > 1 else item for item in inputs])


class Stack(Transform):
    """Several Features side by side, tested as one."""

    kind = "stack.v1"
    rowwise = True

    def apply(self, *parts: np.ndarray) -> np.ndarray:
        return np.column_stack(parts)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return sum(feature.width for feature in inputs)

    def describe(self, inputs: Sequence[Feature]) -> str:
        names = [feature.name for feature in inputs[:3]] + ["..."] * (len(inputs) > 3)
        return "{" + ", ".join(names) + "}"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str | None:
        for feature in inputs:
            if index < feature.width:
                return feature[index].name
            index -= feature.width
        return None


@lru_cache(maxsize=1024)
def _check_saveable(transform: type[Transform]) -> None:
    """A model file holds a kind and fields alone, so anything else would be lost without a word."""
    if private := list(transform.__private_attributes__):
        raise TypeError(f"{private[0]} would not be saved; make it a field or a cached_property")
    owner = next(c for c in transform.__mro__ if "kind" in vars(c) or "apply" in vars(c))
    if "kind" not in vars(owner) and hasattr(owner, "kind"):
        raise TypeError(f"it has its own `apply`, so it needs its own kind, not {owner.kind!r}")


def _recipe_of(transform: Transform) -> bytes:
    if type(transform) is Pick:  # The same as below, for the commonest by far.
        return f"('{Pick.kind}', {{'columns': {list(transform.columns)}}})".encode()
    _check_saveable(type(transform))
    return repr((transform.kind, encode(transform))).encode()


_PRODUCT = Product.model_construct()
_PRODUCT_RECIPE = _recipe_of(_PRODUCT)


def stack(features: Sequence[Feature]) -> Feature:
    """One Feature that holds all the columns of `features`."""
    return features[0] if len(features) == 1 else Stack().of(*features)


def in_order(roots: Iterable[Feature]) -> list[Feature]:
    """Every recipe that `roots` need, each after its inputs."""
    found: dict[Feature, None] = {}

    def visit(feature: Feature) -> None:
        if feature not in found:
            for item in feature.inputs:
                visit(item)
            found[feature] = None

    for root in roots:
        visit(root)
    return list(found)


def columns_used(roots: Iterable[Feature]) -> set[str]:
    """The names of the columns that the recipes read."""
    return {step.transform.name for step in in_order(roots) if isinstance(step.transform, Column)}


def plain_column(feature: Feature) -> str | None:
    """The column's name, if the Feature is a column of numbers at most filled in and bounded."""
    first, *steps = (step.transform for step in in_order([feature]))
    plain = all(step.keeps_values for step in steps)
    return first.name if plain and isinstance(first, Column) else None


@lru_cache(maxsize=16)
def _latent(block: Feature) -> WordValues | None:
    """The block's values for common words, if it is made row by row from their latent values."""
    transform = block.transform
    if block.uses_fit or not transform.rowwise:
        return None
    if words := common_words(transform.known_words()):
        known = np.array(words, object)
        return WordValues(known, transform.apply(known))
    parts = [part for item in block.inputs if (part := _latent(item)) and not part.are_classes]
    if not parts or len(parts) < len(block.inputs):
        return None
    if any(not np.array_equal(part.words, parts[0].words) for part in parts):
        return None
    values = (p.values[:, 0] if p.values.shape[1:] == (1,) else p.values for p in parts)
    return WordValues(parts[0].words, transform.apply(*values))


def _factors(feature: Feature) -> tuple[Feature, ...]:
    """Products are kept flat, so that (a*b)*c and a*(b*c) are one Feature."""
    return feature.inputs if type(feature.transform) is Product else (feature,)


@lru_cache(maxsize=4096)
def _bracketed(name: str) -> str:
    """Bracket a name that has a space outside any brackets of its own."""
    depth = 0
    for character in name:
        depth += (character in "([{") - (character in ")]}")
        if character == " " and depth == 0:
            return f"({name})"
    return name
