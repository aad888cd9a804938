"""Where the results of Step Functions show that it is written in Java."""

import math
from decimal import Decimal
from typing import Any


class Random:
    """java.util.Random, by its documented algorithm."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ 0x5DEECE66D) % 2**48

    def fraction(self) -> float:
        return ((self._bits(26) << 27) + self._bits(27)) / 2**53

    def below(self, bound: int) -> int:
        is_power_of_two = bound & (bound - 1) == 0
        return bound * self._bits(31) >> 31 if is_power_of_two else self._bits(31) % bound

    def _bits(self, count: int) -> int:
        self._state = (self._state * 0x5DEECE66D + 0xB) % 2**48
        return self._state >> (48 - count)


def rounded(number: float) -> int:
    """Math.round, which rounds a half up."""
    return number if isinstance(number, int) else math.floor(number + 0.5)


def text(value: Any) -> str:
    """String.valueOf."""
    match value:
        case dict():
            return "{" + ", ".join(f"{key}={text(each)}" for key, each in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(text, value)) + "]"
        case None | bool():
            return {None: "null", True: "true", False: "false"}[value]
        case float() if value and not 1e-3 <= abs(value) < 1e7:
            digits, _, exponent = f"{Decimal(repr(value)).normalize():E}".partition("E")
            return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
    return str(value)


def in_hash_order(keys: list[str]) -> list[str]:
    """The order of a HashMap's keys."""
    buckets = 16
    while len(keys) > buckets * 0.75:
        buckets *= 2

    def bucket(key: str) -> int:
        code = 0
        for character in key:
            code = (code * 31 + ord(character)) % 2**32
        return (code ^ code >> 16) % buckets

    return sorted(keys, key=bucket)
