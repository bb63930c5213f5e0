"""Random queries and texts, and what a query means, said plainly for one post."""

from hypothesis import strategies as st

from streamproc.text.query import All, AnyOf, Author, Near, Not, Text

WORDS = st.sampled_from(["red", "ca", "cat", "car", "cartography", "cartographer"])
TEXTS = st.lists(WORDS, max_size=6).map(" ".join)
AUTHORS = st.sampled_from([None, "ann", "@Ann", "bob"])


def several(parts, most=3):
    return st.lists(parts, min_size=2, max_size=most).map(tuple)


PLACED = st.recursive(
    st.builds(Text, st.lists(WORDS, min_size=1, max_size=2).map(" ".join), st.booleans()),
    lambda parts: (
        st.builds(AnyOf, several(parts)) | st.builds(Near, several(parts, 2), st.integers(0, 2))
    ),
    max_leaves=3,
)
QUERIES = st.recursive(
    PLACED | st.just(Author("ann")),
    lambda parts: (
        st.builds(All, several(parts)) | st.builds(AnyOf, several(parts)) | st.builds(Not, parts)
    ),
    max_leaves=4,
)


def written(node):
    match node:
        case Text():
            return f'"{node.text}"' + "*" * node.is_prefix
        case Author():
            return f"@{node.name}"
        case Not():
            return f"(NOT {written(node.part)})"
    operator = {All: "AND", AnyOf: "OR"}.get(type(node)) or f"NEAR/{node.distance}"
    return "(" + f" {operator} ".join(map(written, node.parts)) + ")"


def holds(node, text, author):
    match node:
        case Author():
            return (author or "").lstrip("@").lower() == node.name
        case Not():
            return not holds(node.part, text, author)
        case All() | AnyOf():
            join = all if isinstance(node, All) else any
            return join(holds(part, text, author) for part in node.parts)
    return bool(spans(node, text.split()))


def spans(node, words):
    if isinstance(node, Text):
        *head, last = node.text.split()
        return {
            (at - len(head), at)
            for at, word in enumerate(words)
            if at >= len(head) and words[at - len(head) : at] == head
            if word == last or (node.is_prefix and word.startswith(last))
        }
    parts = [spans(part, words) for part in node.parts]
    if isinstance(node, AnyOf):
        return set().union(*parts)
    return {
        (one[0], other[1])
        for earlier, later in (parts, parts[::-1])
        for one in earlier
        for other in later
        if 0 <= other[0] - one[1] - 1 <= node.distance
    }
