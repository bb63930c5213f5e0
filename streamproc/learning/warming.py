"""Gets a process ready for its first fit while it has nothing else to do."""

from importlib import import_module

from streamproc.text.frequencies import word_list


def warm_up() -> None:
    """Does what the first fit would spend half a second on."""
    for module in ("streamproc.learning.refit", "networkx"):
        import_module(module)
    word_list("en")
