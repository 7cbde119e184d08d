"""Vectors as small integers: the form in which dictionaries and models hold them."""

from typing import NamedTuple

import numpy as np

from featurizers.dictionary.storage import require


class Quantized(NamedTuple):
    """Row i is `centre + step * codes[i]`.

    The codes are int8, or uint8 with two codes of four bits in each byte.
    """

    codes: np.ndarray
    centre: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, bits: int = 8) -> "Quantized":
        vectors = np.asarray(vectors, np.float32)
        if bits == 8:
            low, high = vectors.min(axis=0), vectors.max(axis=0)
        else:
            # With so few levels it pays to clip the tails.
            low, high = np.quantile(vectors, [0.002, 0.998], axis=0).astype(np.float32)
        step = np.maximum((high - low) / (2**bits - 1), np.float32(1e-12))
        levels = (vectors - low) / step
        np.clip(np.rint(levels, out=levels), 0, 2**bits - 1, out=levels)
        if bits == 8:
            levels -= 128
            return cls(levels.astype(np.int8), low + 128 * step, step)
        even = np.pad(levels.astype(np.uint8), [(0, 0), (0, len(step) % 2)])
        return cls(even[:, ::2] << 4 | even[:, 1::2], low, step)

    def rows(self, indices: np.ndarray | slice) -> np.ndarray:
        """float32 (indices, rank)."""
        codes = self.codes[indices]
        if codes.dtype == np.uint8:
            both = np.stack([codes >> 4, codes & 15], axis=2)
            codes = both.reshape(len(codes), 2 * codes.shape[1])[:, : len(self.step)]
        values = codes * self.step
        values += self.centre
        return values

    def check(self, size: int, rank: int) -> None:
        width = {"int8": rank, "uint8": (rank + 1) // 2}.get(self.codes.dtype.name)
        require(self.codes.shape == (size, width), "words and vectors")
        for part in (self.centre, self.step):
            usable = part.shape == (rank,) and part.dtype == np.float32 and np.isfinite(part).all()
            require(usable, "vectors and scales")


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, in place. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]
    return vectors
