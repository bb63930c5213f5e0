"""Groups of options that several commands share. Each reaches its command as one argument."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from streamproc.cli.options.configuration import Commas, Lines

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.pipeline.kafka.client.cluster import Cluster
    from streamproc.senses.settings import Settings
    from streamproc.store.database import Database

Command = Callable[..., Any]
DEFAULT_STATE = Path(".streamproc")


def stacked(command: Command, *decorators: Callable[[Command], Command]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def gathered(
    argument: str, build: Command, *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Adds the options, and passes what `build` makes of their values as `argument`."""
    names = build.__code__.co_varnames[: build.__code__.co_argcount]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapped(**values: Any) -> Any:
            built = build(*(values.pop(name) for name in names))
            return command(**values, **{argument: built})

        return stacked(wrapped, *options)

    return decorate


def nearest(*names: str) -> str | None:
    """Of options that rule each other out, the one from a flag, else a variable, else the file."""
    context = click.get_current_context()
    for source in (
        ParameterSource.COMMANDLINE,
        ParameterSource.ENVIRONMENT,
        ParameterSource.DEFAULT_MAP,
    ):
        given = [name for name in names if context.get_parameter_source(name) is source]
        if len(given) > 1 and "model" in given and source is not ParameterSource.COMMANDLINE:
            given.remove("model")  # beside a live system, it is the model that `run` starts from
        if len(given) > 1:
            raise click.UsageError(f"Give only one of --{given[0]} and --{given[1]}.")
        if given:
            return given[0]
    return None


def is_flag(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def files_given(*names: str) -> list[str]:
    """The paths that these options name, though a group of options may have read them already."""
    return list(filter(None, map(click.get_current_context().params.get, names)))


def _terms(term: tuple[str, ...], terms_file: str | None) -> tuple[str, ...]:
    from streamproc.cli.options.side_files import read_terms
    from streamproc.text.spellings import distinct_terms
    from streamproc.text.terms import check_terms

    found = [each.strip() for each in term] + (read_terms(terms_file) if terms_file else [])
    check_terms(terms := tuple(distinct_terms(found)))
    return terms


term_options = gathered(
    "terms",
    _terms,
    click.option("--term", multiple=True, type=Commas(), help="A name to track. Repeatable."),
    click.option("--terms-file", metavar="FILE", help="A file with one term a line."),
)


def _meanings(meaning: tuple[str, ...], meanings: str | None) -> dict[str, dict[str, str]]:
    from streamproc.cli.options.side_files import by_term, parse_meaning, read_meanings

    return by_term([*(read_meanings(meanings) if meanings else []), *map(parse_meaning, meaning)])


meaning_options = gathered(
    "meanings",
    _meanings,
    click.option(
        "--meaning",
        metavar='"TERM: NAME = DESCRIPTION"',
        multiple=True,
        type=Lines(),
        help="Say in a sentence what you mean by a term, and track it. Repeatable.",
    ),
    click.option(
        "--meanings", metavar="FILE", help="The same for many: a table of term, name, description."
    ),
)


def _learning(
    method: Any,
    keywords: int | None,
    keywords_per_round: int | None,
    removed_per_round: int | None,
    sample_size: int | None,
    seed: int | None,
    background: str | None,
) -> "Settings":
    given = {name: value for name, value in locals().items() if value is not None}

    from streamproc.cli.commands.reading import read_files
    from streamproc.posts.record import ReadOptions
    from streamproc.senses.settings import Settings

    if background:
        from streamproc.text.frequencies import count_background

        batches = read_files([background], ReadOptions())
        given["background"] = count_background(p.text for batch in batches for p in batch.posts)
    if kb := click.get_current_context().params.get("kb"):
        given["kb"] = str(Path(kb).resolve())
    return Settings(**given)


learning_options = gathered(
    "learning",
    _learning,
    click.option("--method", type=click.Choice(["refined", "paper"]), help="[default: refined]"),
    click.option(
        "--keywords",
        type=click.IntRange(10, 700),
        help="Keywords a term. [default: the method's own; 100 for paper]",
    ),
    click.option(
        "--keywords-per-round", type=click.IntRange(1), help="The paper's x. [default: 10]"
    ),
    click.option(
        "--removed-per-round",
        type=click.IntRange(0),
        help="The paper's y; 0 gives plain tf-idf. [default: 1]",
    ),
    click.option(
        "--sample-size",
        type=click.IntRange(100, 20_000),
        help="Posts of each term to learn from. [default: 2000]",
    ),
    click.option(
        "--seed", type=click.IntRange(0), help="For the learner's random choices. [default: 0]"
    ),
    click.option(
        "--background", metavar="FILE", help="Random posts to take general word frequencies from."
    ),
)


def _checked_source(_: click.Context, __: click.Parameter, source: str | None) -> str | None:
    if source is not None:
        from streamproc.services.autocomplete import check_source

        check_source(source)
    return source


autocomplete_option = click.option(
    "--autocomplete",
    metavar="SOURCE",
    is_flag=False,
    flag_value="google",
    callback=_checked_source,
    help="Add keywords from 'google', an OpenSearch URL with {query}, or a file. "
    "A service learns what you track.",
)
kb_option = click.option("--kb", metavar="DIR", help="Knowledge base to name senses after.")


def _unsure_below(unsure_below: float | None) -> float:
    from streamproc.senses.labelling.labeller import UNSURE_BELOW

    return UNSURE_BELOW if unsure_below is None else unsure_below


unsure_option = gathered(
    "unsure_below",
    _unsure_below,
    click.option(
        "--unsure-below",
        type=click.FloatRange(0, 1),
        help="Make less confident labels 'unsure'. [default: 0]",
    ),
)


@dataclass(frozen=True)
class Place:
    """Where senses are kept: a state folder, a Redis, or a saved model. At most one is set."""

    state: Path | None
    redis: str | None
    model: str | None
    prefix: str

    @contextmanager
    def database(self) -> Iterator["Database"]:
        from streamproc.store.database import Database
        from streamproc.store.private import visit_state

        if self.redis:
            yield Database(self.redis, self.prefix)
        elif self.state or DEFAULT_STATE.is_dir():
            with visit_state(self.state or DEFAULT_STATE, self.prefix) as database:
                yield database
        else:
            flags = [f"--{name}" for name in _places()]
            raise click.UsageError(f"Say where the senses are, with {' or '.join(flags)}.")

    @contextmanager
    def senses(
        self,
        unsure_below: float | None = None,
        save: bool = False,
        connect: Callable[[], "Cluster"] | None = None,
    ) -> Iterator["Senses"]:
        """With `save`, a saved model is written back at the end."""
        from streamproc.api import Senses

        if self.model:
            senses = Senses.load(self.model, unsure_below=_unsure_below(unsure_below))
            yield senses
            if save:
                senses.save(self.model)
            return
        from streamproc.pipeline.connecting import observed_repository
        from streamproc.store.recovery.opening import require_state

        with self.database() as database:
            repository = observed_repository(require_state(database), connect)
            if save:  # so that the command also reads what a restarted Redis has lost
                repository.before_change()
            yield Senses(repository, _unsure_below(unsure_below))


def _places() -> list[str]:
    options = {option.name for option in click.get_current_context().command.params}
    return [name for name in ("state", "redis", "model") if name in options]


def _place(state: Path | None, redis: str | None, prefix: str, model: str | None) -> Place:
    chosen = nearest(*_places())
    return Place(
        state if chosen == "state" else None,
        redis if chosen == "redis" else None,
        model if chosen == "model" else None,
        prefix,
    )


_LIVE = (
    click.option(
        "--state", metavar="DIR", type=Path, help="An embedded run's folder. [default: .streamproc]"
    ),
    click.option("--redis", metavar="URL", help="The Redis of workers on Kafka."),
    click.option(
        "--prefix", default="streamproc", show_default=True, help="Starts every Redis key."
    ),
)
live_options = gathered(
    "place", lambda state, redis, prefix: _place(state, redis, prefix, None), *_LIVE
)
place_options = gathered(
    "place", _place, *_LIVE, click.option("--model", metavar="FILE", help="A saved model.")
)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
feed_url_option = click.option(
    "--feed-url", metavar="URL", help="The feed's address; for Mastodon, your instance."
)
json_logs_option = click.option("--json-logs", is_flag=True, help="Log one JSON object a line.")
