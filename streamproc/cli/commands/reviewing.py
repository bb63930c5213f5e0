"""The `review` command: one key for each of the posts that would teach the most."""

import sys
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.printing import one_line, print_effect, print_json

if TYPE_CHECKING:
    from streamproc.posts.record import Post
    from streamproc.senses.corrections.edits import Answer

_KEYS = "123456789abcdefghijklmoprtvwxz"
_NEW, _SKIP, _UNDO, _QUIT = "nsuq"
_OTHER_KEYS = "s  skip   u  undo   q  finish"
# The model is refitted after this many, so that later questions build on earlier answers.
_ROUND = 5


@click.command()
@click.argument("term")
@click.option("--count", type=click.IntRange(1), default=50, show_default=True, help="Questions.")
@click.option("--all-senses", is_flag=True, help="Offer every sense, in place of yes or no.")
@click.option("--json", "as_json", is_flag=True, help="Only print the questions, as JSON.")
@common.place_options
def review(term: str, count: int, all_senses: bool, as_json: bool, place: common.Place) -> None:
    """Answer the posts that would teach the model the most.

    With one described meaning it asks yes or no.
    """
    from streamproc.senses.corrections.wanted import wanted_sense
    from streamproc.senses.evaluation import handles

    with place.senses(save=not as_json) as senses:
        if as_json:
            for post in senses.questions(term, count):
                print_json(post)
            return
        wanted = None if all_senses else wanted_sense(senses.model(term))
        quiz = _Quiz(count, wanted.name if wanted else None)
        while not quiz.is_over:
            posts = senses.questions(term, _ROUND + len(quiz.asked))
            posts = [post for post in posts if post.id not in quiz.asked][:_ROUND]
            if not posts:
                click.echo("There are no more posts to ask about.")
                break
            called, summary = handles(senses.model(term)), senses.describe(term)
            choices = {called[sense.id]: ", ".join(sense.keywords[:6]) for sense in summary.senses}
            if answers := quiz.ask(posts, choices):
                print_effect(senses.correct(term, *answers), dry_run=False)
                if place.model:
                    senses.save(place.model)


class _Quiz:
    def __init__(self, count: int, wanted: str | None) -> None:
        self._count, self._wanted, self.is_over = count, wanted, False
        self.asked: set[str] = set()
        self._keys: dict[str, str] = {}  # a sense keeps its key, however the shares shift

    def ask(self, posts: list["Post"], choices: dict[str, str]) -> list["Answer"]:
        from streamproc.senses.corrections.edits import Answer

        given: list[str | None] = []
        while len(given) < len(posts) and len(self.asked) + len(given) < self._count:
            click.echo(f"\nPost {len(self.asked) + len(given) + 1} of {self._count}")
            click.secho(one_line(posts[len(given)].text, 600), bold=True)
            senses = self._offer(choices)
            key = _key({*senses, _NEW, _SKIP, _UNDO, _QUIT})
            if key == _QUIT:
                break
            if key == _UNDO:
                del given[-1:]
            elif key in senses or key == _SKIP:
                given.append(senses.get(key))
            elif name := _line("Its name: "):
                given.append(name)
                choices.setdefault(name, "")
        self.asked |= {post.id for post in posts[: len(given)]}
        self.is_over = len(given) < len(posts) or len(self.asked) == self._count
        return [Answer(post, sense) for post, sense in zip(posts, given, strict=False) if sense]

    def _offer(self, choices: dict[str, str]) -> dict[str, str]:
        """Shows the keys, and returns the answer that each stands for."""
        from streamproc.senses.corrections.record import OTHER

        if self._wanted:
            click.echo(f"  {one_line(self._wanted)}?   y  yes   n  no   {_OTHER_KEYS}")
            return {"y": self._wanted, "n": OTHER}
        for sense in choices:
            if sense not in self._keys and len(self._keys) < len(_KEYS):
                self._keys[sense] = _KEYS[len(self._keys)]
        senses = {key: sense for sense, key in self._keys.items() if sense in choices}
        for key, sense in senses.items():
            click.echo(f"  {key}  " + one_line(f"{sense}: {choices[sense]}", 90))
        click.echo(f"  n  a new sense   {_OTHER_KEYS}")
        return senses


def _key(allowed: set[str]) -> str:
    """The end of the input, and Ctrl-C, finish the review and keep its answers."""
    while True:
        try:
            key = click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)
        except (EOFError, KeyboardInterrupt):
            return _QUIT
        if not key or key.lower() in allowed:
            return key.lower() or _QUIT


def _line(prompt: str) -> str:
    click.echo(prompt, nl=False)
    return sys.stdin.readline().strip() or (
        "" if sys.stdin.isatty() else sys.stdin.readline().strip()
    )
