"""The primes that HElib 2.2 takes for a request of `bits` and `c`.

Halevi and Shoup, "Design and implementation of HElib", ePrint 2020/1481, section 5.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ciphermargin.fhe.helib.rings import SIGMA, Ring

_WORD_BITS, _LEAST_BITS, _LEAST_SPECIAL_BITS = 60, 54, 33
# A prime of b bits lies in the top eighth of its range.
_SHORTFALL = -math.log2(7 / 8)


def _split(bits: float, least: int) -> tuple[int, int]:
    """The fewest primes that are sure to hold `bits`, and their least size."""
    count = math.ceil(bits / (_WORD_BITS - _SHORTFALL))
    return count, max(least, math.ceil(bits / count + _SHORTFALL))


@dataclass(frozen=True)
class Chain:
    primes: int
    prime_bits: int
    digit_primes: int
    special_primes: int
    special_bits: int

    @classmethod
    def of(cls, ring: Ring, bits: int, c: int) -> Chain:
        primes, size = _split(bits, _LEAST_BITS)
        digits = min(c, primes)
        widest, n = -(-primes // digits), ring.dimension
        # The special primes scale key-switching noise down to that of a product.
        excess = SIGMA * math.sqrt(12 / math.log(n)) * digits / (ring.prime * n / 2)
        excess *= 1 if ring.is_power_of_two else ring.m / math.sqrt(n)
        special = _split(max(1, widest * size + math.log2(excess)), _LEAST_SPECIAL_BITS)
        return cls(primes, size, widest, *special)

    @property
    def ciphertext_bits(self) -> float:
        return self.primes * (self.prime_bits - _SHORTFALL / 2)

    @property
    def expected_log_q(self) -> float:
        return self.most_log_q - (self.primes + self.special_primes) * _SHORTFALL / 2

    @property
    def most_log_q(self) -> int:
        return self.primes * self.prime_bits + self.special_primes * self.special_bits

    def shortfall(self, bits: float) -> float:
        """How far below `bits` the next modulus lies that HElib can switch to."""
        sizes = _small_moduli(self.prime_bits)
        return bits - sizes[max(bisect(sizes, bits) - 1, 0)] if bits < sizes[-1] else 0.0


@cache
def _small_moduli(size: int) -> list[int]:
    """Extra small primes fill the gaps between the chain's, except near the bottom."""
    smallest = -(-2 * size // 3)
    extra = [smallest, smallest, *(size - less for less in (3, 6, 9, 12))]
    sums = {0}
    for prime in (*extra, size, size, size):
        sums |= {total + prime for total in sums}
    return sorted(total for total in sums if total <= 4 * size)


def requests(least_bits: float) -> Iterator[list[int]]:
    """For two numbers of primes, the values of `bits` that give at least this size, rising."""
    fewest = max(1, math.ceil(least_bits / (_WORD_BITS - _SHORTFALL)))
    for primes in (fewest, fewest + 1):
        sizes = range(_LEAST_BITS, _WORD_BITS + 1)
        asked = (math.floor(primes * (size - _SHORTFALL)) for size in sizes)
        yield [bits for bits in asked if bits >= least_bits]
