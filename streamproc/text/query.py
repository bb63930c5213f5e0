"""The language of searches, parsed into a tree. `searching` says which posts a tree finds.

    query   = all {"OR" all}
    all     = negated {["AND"] negated}
    negated = {"NOT" | "-"} near
    near    = single {"NEAR/n" single}
    single  = word | prefix* | "a phrase" | "a phra"* | @author | "(" query ")"

>>> parse("recall* -@acme")
All(parts=(Text(text='recall', is_prefix=True), Not(part=Author(name='acme'))))
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from msgspec import Struct

from streamproc.errors import StreamprocError

LONGEST_QUERY, MOST_NESTED, FURTHEST_NEAR = 10_000, 12, 100

# Phones and word processors curl the quotes that people type.
_QUOTES = '"“”„＂'
_TOKEN = re.compile(
    rf"(?P<phrase>[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]\*?)"
    r"|(?P<sign>[()]|-(?=[^\s)]))"
    rf"|(?P<word>[^\s(){_QUOTES}]+)"
    r"|(?P<open>\S)"
)
_OPERATOR = re.compile(r"AND|OR|NOT|NEAR(/.*)?|near/[0-9]+")
_OTHER_TOOLS = {"|": "OR", "||": "OR", "&&": "AND"}


class Text(Struct, frozen=True):
    """One word, or several that must follow each other. With `is_prefix` the last may go on."""

    text: str
    is_prefix: bool = False


class Author(Struct, frozen=True):
    name: str


class Not(Struct, frozen=True):
    part: "Node"


class All(Struct, frozen=True):
    parts: tuple["Node", ...]


class AnyOf(Struct, frozen=True):
    parts: tuple["Node", ...]


class Near(Struct, frozen=True):
    """Both parts, in either order, with at most `distance` words between them."""

    parts: tuple["Node", "Node"]
    distance: int


Node = Text | Author | Not | All | AnyOf | Near


class _Token(NamedTuple):
    """The `kind` of an operator or a bracket is itself."""

    kind: str
    text: str


def parse(query: str) -> Node | None:
    """None for a blank query. Raises StreamprocError, with the cause, for a broken one."""
    if len(query) > LONGEST_QUERY:
        _refuse(f"it is longer than {LONGEST_QUERY:,} characters")
    tokens = list(_tokens(query))
    return _Parser(tokens).whole() if tokens else None


def is_query(phrase: str) -> bool:
    """Whether a phrase is written as a search, whole or broken, and not as words to be found.

    >>> [is_query(each) for each in ("cars OR bikes", "recall*", "apple -pie", '"big cat"')]
    [True, True, True, True]
    >>> [is_query(each) for each in ("trick or treat", "F-Type", "Portland, OR", "M*A*S*H")]
    [False, False, False, False]
    """
    tokens = list(_tokens(phrase))
    if len(tokens) == 1 and tokens[0].kind == "phrase":
        return True
    # A phrase that is all in capitals may well hold "AND" or "NOT".
    has_operator = any(
        each.kind == "NEAR" or (each.kind in ("AND", "OR", "NOT") and not phrase.isupper())
        for each in tokens[1:-1]
    )
    has_operator |= len(tokens) > 1 and tokens[0].kind == "NOT" and not phrase.isupper()
    return has_operator or bool(re.search(r"(?<![\w*])\w+\*(?![\w*])|\s-[^\W\d]", phrase))


def leaves(node: Node, negated: bool = True) -> Iterator[Text | Author]:
    """In the order of the query. Those under a NOT come only with `negated`."""
    if isinstance(node, Text | Author):
        yield node
    elif not isinstance(node, Not):
        for part in node.parts:
            yield from leaves(part, negated)
    elif negated:
        yield from leaves(node.part)


def _tokens(query: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(query):
        kind, text = found.lastgroup or "", found[0]
        if kind == "sign" or _OPERATOR.fullmatch(text):
            kind = text.partition("/")[0].upper()
        yield _Token(kind, text)


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens, self._at, self._depth = [*tokens, _Token("end", "")], 0, 0

    def whole(self) -> Node:
        node = self._any()
        if self._takes(")"):
            _refuse("a ) has no ( before it")
        return node

    def _any(self) -> Node:
        parts = [self._all()]
        while self._takes("OR"):
            parts.append(self._all())
        return AnyOf(tuple(parts)) if parts[1:] else parts[0]

    def _all(self) -> Node:
        parts = [self._negated()]
        while self._takes("AND") or self._tokens[self._at].kind not in ("OR", ")", "end"):
            parts.append(self._negated())
        return All(tuple(parts)) if parts[1:] else parts[0]

    def _negated(self) -> Node:
        is_negated = False
        while self._takes("NOT") or self._takes("-"):
            is_negated = not is_negated
        node = self._near()
        return Not(node) if is_negated else node

    def _near(self) -> Node:
        node, depth = self._single(), self._depth
        while operator := self._takes("NEAR"):
            self._go_deeper()
            distance = operator.text[len("NEAR/") :]
            if not re.fullmatch("[0-9]{1,3}", distance) or int(distance) > FURTHEST_NEAR:
                _refuse(f"NEAR needs a number of words up to {FURTHEST_NEAR}, as in NEAR/3")
            node = Near((_with_place(node), _with_place(self._single())), int(distance))
        self._depth = depth
        return node

    def _single(self) -> Node:
        if self._takes("("):
            self._go_deeper()
            node = self._any()
            if not self._takes(")"):
                _refuse("a ( is never closed")
            self._depth -= 1
            return node
        if token := self._takes("phrase"):
            words = token.text.removesuffix("*")[1:-1]
            return _text(words.strip() + "*" * token.text.endswith("*"))
        if token := self._takes("word"):
            return _word(token.text)
        if self._takes("open"):
            _refuse("a quotation mark is never closed")
        sign = self._tokens[max(self._at - 1, 0)].text
        return _refuse(f"{sign} needs a word {'after' if self._at else 'before'} it")

    def _takes(self, kind: str) -> _Token | None:
        token = self._tokens[self._at]
        self._at += token.kind == kind
        return token if token.kind == kind else None

    def _go_deeper(self) -> None:
        self._depth += 1
        if self._depth > MOST_NESTED:
            _refuse(f"groups and NEARs are nested more than {MOST_NESTED} deep")


def _word(word: str) -> Node:
    if word in _OTHER_TOOLS:
        _refuse(f"write {_OTHER_TOOLS[word]} in place of {word}")
    if re.fullmatch(r"~[0-9]+", word):
        _refuse(f"write NEAR/{word[1:4]} between two words in place of {word[:4]}")
    if word.startswith("@") and word[1:]:
        if word.endswith("*"):
            _refuse("an author's name must be whole")
        return Author(word[1:].rstrip(","))
    return _text(word)


def _text(text: str) -> Text:
    words = text.removesuffix("*")
    if "*" in words or (words != text and not words[-1:].strip()):
        _refuse("a * can only end a word or a phrase, as in recall*")
    return Text(words, words != text)


def _with_place(node: Node) -> Node:
    """Only words stand at a place in a post."""
    if isinstance(node, AnyOf):
        for part in node.parts:
            _with_place(part)
    elif not isinstance(node, Text | Near):
        _refuse("NEAR takes words, phrases, and groups of them with OR")
    return node


def _refuse(cause: str) -> NoReturn:
    raise StreamprocError(f"Cannot search: {cause}.")
