"""Questions about posts on the terminal, each answered with one key.

They are written to standard error, which leaves standard output to the labels.
"""

import sys
from collections import deque
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import click

from streamproc.cli.printing import one_line

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.posts.record import Post
    from streamproc.senses.corrections.edits import Answer

YES, NO, SKIP, UNDO, QUIT = "ynsuq"
OTHER_KEYS = "s  skip   u  undo   q  finish"
_NEW = "n"
_SENSE_KEYS = "123456789abcdefghijklmoprtvwxz"
_WORDS = {"yes", "no", "new", "skip", "undo", "quit"}
_ROUND = 5


class Keyboard:
    """Reads keys from the terminal, or from a pipe on standard input if there is one.

    Where standard input `holds_posts`, keys can only come from the terminal.
    """

    def __init__(self, holds_posts: bool = False) -> None:
        self._is_piped = not (holds_posts or sys.stdin.isatty())
        self._typed: deque[str] = deque()

    def key(self, allowed: Collection[str]) -> str:
        """The end of the input, Ctrl-C and the lack of a terminal all give `QUIT`."""
        while True:
            try:
                key = self._piped_key() if self._is_piped else click.getchar()
            except (EOFError, KeyboardInterrupt, OSError):
                return QUIT
            if key.lower() in allowed:
                return key.lower()

    def line(self, prompt: str) -> str:
        click.echo(prompt, nl=False, err=True)
        rest = "".join(self._typed).strip()
        self._typed.clear()
        return rest or sys.stdin.readline().strip()

    def _piped_key(self) -> str:
        if not self._typed:
            if not (line := sys.stdin.readline()):
                raise EOFError
            # Read letter by letter, "yes" would also skip the next post.
            self._typed.extend(line.strip()[0] if line.strip().lower() in _WORDS else line)
        return self._typed.popleft()


def show_post(post: "Post", number: int, count: int) -> None:
    click.echo(f"\nPost {number} of {count}", err=True)
    click.secho(one_line(post.whole_text, 600), bold=True, err=True)


def rounds_of_answers(
    senses: "Senses", term: str, count: int, keyboard: Keyboard, all_senses: bool = False
) -> Iterator[list["Answer"]]:
    """Asks about `count` posts. The caller applies each round's answers before it takes the next,
    so that later questions build on earlier answers."""
    from streamproc.senses.corrections.effect import handles
    from streamproc.senses.wanted import wanted_sense

    wanted = None if all_senses else wanted_sense(senses.model(term))
    quiz = _Quiz(count, wanted.name if wanted else None, keyboard)
    while not quiz.is_over:
        posts = senses.questions(term, _ROUND + len(quiz.asked))
        posts = [post for post in posts if post.id not in quiz.asked][:_ROUND]
        if not posts:
            click.echo("There are no more posts to ask about.", err=True)
            return
        called, summary = handles(senses.model(term)), senses.describe(term)
        choices = {called[sense.id]: ", ".join(sense.keywords[:6]) for sense in summary.senses}
        if answers := quiz.ask(posts, choices):
            yield answers


class _Quiz:
    def __init__(self, count: int, wanted: str | None, keyboard: Keyboard) -> None:
        self._count, self._wanted, self._keyboard = count, wanted, keyboard
        self.is_over = False
        self.asked: set[str] = set()
        self._keys: dict[str, str] = {}  # a sense keeps its key, however the shares shift

    def ask(self, posts: list["Post"], choices: dict[str, str]) -> list["Answer"]:
        from streamproc.senses.corrections.edits import Answer

        given: list[str | None] = []
        while len(given) < len(posts) and len(self.asked) + len(given) < self._count:
            show_post(posts[len(given)], len(self.asked) + len(given) + 1, self._count)
            senses = self._offer(choices)
            key = self._keyboard.key({*senses, _NEW, SKIP, UNDO, QUIT})
            if key == QUIT:
                break
            if key == UNDO:
                del given[-1:]
            elif key in senses or key == SKIP:
                given.append(senses.get(key))
            elif name := self._keyboard.line("Its name: "):
                given.append(name)
                choices.setdefault(name, "")
        self.asked |= {post.id for post in posts[: len(given)]}
        self.is_over = len(given) < len(posts) or len(self.asked) == self._count
        return [Answer(post, sense) for post, sense in zip(posts, given, strict=False) if sense]

    def _offer(self, choices: dict[str, str]) -> dict[str, str]:
        """Shows the keys, and returns the answer that each stands for."""
        from streamproc.senses.corrections.record import OTHER

        if self._wanted:
            click.echo(f"  {one_line(self._wanted)}?   y  yes   n  no   {OTHER_KEYS}", err=True)
            return {YES: self._wanted, NO: OTHER}
        for sense in choices:
            if sense not in self._keys and len(self._keys) < len(_SENSE_KEYS):
                self._keys[sense] = _SENSE_KEYS[len(self._keys)]
        senses = {key: sense for sense, key in self._keys.items() if sense in choices}
        for key, sense in senses.items():
            click.echo(f"  {key}  " + one_line(f"{sense}: {choices[sense]}", 90), err=True)
        click.echo(f"  n  a new sense   {OTHER_KEYS}", err=True)
        return senses
