"""The `streamproc` command."""

import gc
import io
import os
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import NoReturn

import click

from streamproc.cli.options.configuration import configurable
from streamproc.errors import StreamprocError
from streamproc.logs import escaped, start_logging
from streamproc.memory import tune_memory

# Each command as its module in `commands` and its function there, in the order of the help.
_SECTIONS = {
    "Find and label senses": """
        demo.demo labelling.label running.run ingesting.ingest reading.read entities.link
        entities.kb
    """,
    "Look": """
        inspecting.senses searching.posts searching.counts searching.why dashboard.dashboard
        inspecting.status explaining.explain auditing.audit inspecting.evaluate
    """,
    "Correct": """
        correcting.describe reviewing.review correcting.name correcting.merge correcting.move
        correcting.pin correcting.exclude correcting.mute history.undo correcting.unname
        correcting.delete correcting.drop_teacher history.corrections
    """,
    "Rely on it": """
        correcting.route terms.terms correcting.alias correcting.freeze history.rollback
        relabelling.relabel archiving.archive
    """,
}
_PLACES = {
    place.partition(".")[2].replace("_", "-"): place
    for section in _SECTIONS.values()
    for place in section.split()
}


@cache
def _load(place: str) -> click.Command:
    module, function = place.split(".")
    return configurable(getattr(import_module(f"streamproc.cli.commands.{module}"), function))


class _Commands(Mapping[str, click.Command]):
    """Imports a command only when it is asked for, so that each starts as fast as it can."""

    def __getitem__(self, name: str) -> click.Command:
        return _load(_PLACES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, places in _SECTIONS.items():
            commands = map(_load, places.split())
            with formatter.section(title):
                formatter.write_dl([(str(c.name), c.get_short_help_str(66)) for c in commands])


@click.group(
    cls=_Sections, commands=_Commands(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="streamproc")
def cli() -> None:
    """Find the meanings of a name in a stream of posts, and label each post with its own.

    Any option can also be set as STREAMPROC_OPTION_NAME in the environment, or in the TOML file
    that --config names.
    """


def _fail(message: str) -> NoReturn:
    sys.exit(f"Error: {escaped(message)}")


def main() -> None:
    # The matrices are too small to gain from more threads, which only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Helper processes must not import a file that happens to lie in the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    tune_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a table may hold what the locale cannot
    start_logging()
    try:
        cli()
    except StreamprocError as error:
        _fail(str(error))
    except OSError as error:
        about = f"{error.filename}: " if error.filename else ""
        _fail(f"{about}{error.strerror or error}")
    except Exception as error:
        # By name, because importing the two clients would slow every command down.
        service = {"redis": "Redis", "cimpl": "Kafka"}.get(type(error).__module__.split(".")[0])
        if not service:
            raise
        _fail(f"{service} failed: {error}")
    finally:
        gc.freeze()  # or Python would search every module for cycles as it exits
