"""JSONata's regular expressions are JavaScript's, which differ from Python's in small ways."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from sfnlab.asl.language.failures import NotSupported

CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Z_a-z",
    r"\W": r"\x00-/:-@\[-\^`{-\U0010ffff",
}
OUTSIDE_A_CLASS = {name: f"[{members}]" for name, members in CLASSES.items()} | {
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    "(?<": "(?P<",
    ".": r"[^\n\r\u2028\u2029]",
}
TOKEN = re.compile(r"\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|\(\?P|.", re.DOTALL)
REFERENCE = re.compile(r"\$(\$|[0-9]{1,2})")


class Regex:
    """What the JSONata library needs of a pattern. It raises re.error if the text is not one."""

    def __init__(self, text: str, flags: Any) -> None:
        self._text = text
        self._flags = re.IGNORECASE * flags.case_insensitive | re.MULTILINE * flags.multiline
        self._translated = TOKEN.sub(self._in_python, text)
        try:
            re.compile(self._translated, self._flags)
        except re.error as error:
            if "fixed-width" not in error.msg:
                raise

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(text)

    def sub(self, replacement: Any, text: str, count: int = 0) -> str:
        return self._pattern.sub(replacement, text, count=count)

    def split(self, text: str) -> list[str]:
        """Without the groups that Python puts between the parts."""
        return self._pattern.split(text)[:: self._pattern.groups + 1]

    @functools.cached_property
    def _pattern(self) -> re.Pattern[str]:
        try:
            return re.compile(self._translated, self._flags)
        except re.error:
            raise NotSupported(f"The look-behind of varying width in /{self._text}/") from None

    def _in_python(self, found: re.Match[str]) -> str:
        if (token := found[0]) == "(?P":
            raise re.error("That is Python's way to name a group")
        if token in OUTSIDE_A_CLASS:
            return OUTSIDE_A_CLASS[token]
        if token.startswith("["):
            return re.sub(r"\\.", lambda escape: CLASSES.get(escape[0], escape[0]), token)
        if token.startswith(r"\k<"):
            return f"(?P={token[3:-1]})"
        return r"\Z" if token == "$" and not self._flags & re.MULTILINE else token


def replace(
    text: str, pattern: str | Regex, new: str | Callable[[dict[str, Any]], str], most: int | None
) -> str:
    """`$replace`. Only after a regular expression does a "$" in the new text name a group."""
    matches = (
        re.finditer(re.escape(pattern), text)
        if isinstance(pattern, str)
        else pattern.finditer(text)
    )
    parts, end = [], 0
    for match in itertools.islice(matches, most):
        if not isinstance(new, str):
            put = new({"match": match[0], "index": match.start(), "groups": list(match.groups())})
        else:
            put = new if isinstance(pattern, str) else _with_groups(new, match)
        parts += [text[end : match.start()], put]
        end = match.end()
    return "".join(parts) + text[end:]


def _with_groups(template: str, match: re.Match[str]) -> str:
    def group(reference: re.Match[str]) -> str:
        if (digits := reference[1]) == "$":
            return "$"
        used = digits if 9 < int(digits) <= match.re.groups else digits[0]
        found = match[int(used)] if int(used) <= match.re.groups else ""
        return (found or "") + digits[len(used) :]

    return REFERENCE.sub(group, template)
