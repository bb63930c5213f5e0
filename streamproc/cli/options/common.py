"""Groups of options that several commands share. Each reaches its command as one argument."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.pipeline.kafka.client.cluster import Cluster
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


def _unsure_below(unsure_below: float | None) -> float:
    from streamproc.senses.labelling.label import UNSURE_BELOW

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
