"""Finds the simple mutations of a C function or macro, from its tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(
    r"(?P<blank>\s+|\\\n|/\*.*?\*/|//[^\n]*)"
    r"""|\w+|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|->|\+\+|--|&&|\|\||<<=?|>>=?|##|[-+*/<>=!|&^]=|.""",
    re.DOTALL,
)
DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# An assertion is a check on the code, and no part of what the code does.
ASSERTION = re.compile(r"assert|g_return_", re.IGNORECASE)
KEYWORDS = {"if", "else", "while", "for", "do", "return", "break", "continue", "goto"}
PAIRS = [
    ("==", "!="),
    ("<", "<="),
    (">", ">="),
    ("&&", "||"),
    ("+", "-"),
    ("+=", "-="),
    ("++", "--"),
    ("0", "1"),
    ("0U", "1U"),
    ("TRUE", "FALSE"),
    ("true", "false"),
]
OPPOSITE = dict(PAIRS) | {b: a for a, b in PAIRS}
SIDES = {"left": "right", "right": "left", "next": "prev", "prev": "next"}
SIDE = re.compile(r"(?<![a-z])(left|right|next|prev)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Mutation:
    """Puts `replacement` in the place of the text from `start` to `end`."""

    operator: str
    start: int
    end: int
    replacement: str

    def apply(self, source: str) -> str:
        return source[: self.start] + self.replacement + source[self.end :]


def tokenize(source: str, start: int, end: int) -> list[Token]:
    found = TOKEN.finditer(source, start, end)
    return [Token(match[0], *match.span()) for match in found if not match["blank"]]


def closing(tokens: list[Token], opening: int) -> int:
    """The index of the bracket that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(tokens)):
        depth += (tokens[index].text in "([{") - (tokens[index].text in ")]}")
        if depth == 0:
            return index
    return len(tokens) - 1


def bodies(source: str, name: str) -> Iterator[list[Token]]:
    """The tokens of each definition of a macro or function of this name."""
    for macro in re.finditer(rf"^#\s*define\s+{name}\(.*?\)((?:.*\\\n)*.*)", source, re.MULTILINE):
        yield tokenize(source, *macro.span(1))
    code = DIRECTIVE.sub(lambda line: " " * len(line[0]), source.replace("\\\n", " \n"))
    # HEAP_EXPORT and its like wrap a function's head in one more bracket.
    for function in re.finditer(
        rf"^(?:\w[^\n]*)?\b{name}\s*\([^;{{}}]*\)\s*(?=\{{)", code, re.MULTILINE
    ):
        tokens = tokenize(code, function.end(), len(code))
        yield tokens[: closing(tokens, 0) + 1]


def without_assertions(tokens: list[Token]) -> list[Token]:
    kept, index = [], 0
    while index < len(tokens):
        if ASSERTION.search(tokens[index].text):
            index = closing(tokens, index + 1)
        else:
            kept.append(tokens[index])
        index += 1
    return kept


def statement_end(tokens: list[Token], index: int) -> int | None:
    """The `;` of the assignment or call that starts at `index`, if one does."""
    first, second = tokens[index].text, tokens[index + 1].text
    declares = first.isidentifier() and (second.isidentifier() or second == "*")
    if first in KEYWORDS or first in ";{}" or declares:
        return None
    while index < len(tokens) and tokens[index].text not in ";{}":
        index = (closing(tokens, index) if tokens[index].text == "(" else index) + 1
    return index if index < len(tokens) and tokens[index].text == ";" else None


def deletions(source: str, tokens: list[Token]) -> Iterator[Mutation]:
    index = 0
    while index < len(tokens) - 1:
        if tokens[index].text in ("if", "while", "for"):
            index = closing(tokens, index + 1)
        elif (end := statement_end(tokens, index)) is not None:
            start, stop = tokens[index].start, tokens[end].start
            line_ends = "".join(re.findall(r"\\?\n", source[start:stop]))
            yield Mutation("delete", start, stop, line_ends)
            index = end
        elif tokens[index].text not in ("else", "do", "{", "}"):
            while index < len(tokens) - 1 and tokens[index].text not in ";{":
                index += 1
        index += 1


def negations(source: str, tokens: list[Token]) -> Iterator[Mutation]:
    for index, token in enumerate(tokens):
        if token.text == "if":
            start, end = tokens[index + 1].start, tokens[closing(tokens, index + 1)].end
            yield Mutation("negate", start, end, f"(!{source[start:end]})")


def other_side(match: re.Match[str]) -> str:
    word = SIDES[match[0].lower()]
    return word.upper() if match[0].isupper() else word


def replacements(tokens: list[Token]) -> Iterator[Mutation]:
    for token in tokens:
        if token.text in OPPOSITE:
            yield Mutation("replace", token.start, token.end, OPPOSITE[token.text])
        elif SIDE.search(token.text):
            yield Mutation("mirror", token.start, token.end, SIDE.sub(other_side, token.text))


def mutations(source: str, name: str) -> list[Mutation]:
    found: list[Mutation] = []
    for body in bodies(source, name):
        tokens = without_assertions(body)
        found += [*deletions(source, tokens), *negations(source, tokens), *replacements(tokens)]
    return found
