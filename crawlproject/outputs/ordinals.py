"""The names of the levels."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
}


def ordinal(number: int) -> str:
    """
    >>> [ordinal(number) for number in (1, 12, 20, 23, 100, 1204)]
    ['first', 'twelfth', 'twentieth', 'twenty-third', 'one hundredth', 'one thousand two hundred fourth']
    """
    words = _cardinal(number)
    return next(
        (words.removesuffix(old) + new for old, new in _ENDINGS.items() if words.endswith(old)), words + "th"
    )


def _cardinal(number: int) -> str:
    for size, name in ((1_000_000, "million"), (1_000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = f" {_cardinal(number % size)}" if number % size else ""
            return f"{_cardinal(number // size)} {name}{rest}"
    if number < 20:
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f"-{_SMALL[number % 10]}" if number % 10 else "")
