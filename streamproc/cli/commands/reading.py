"""The `read` command, and the flags and reporting that every command which reads posts shares."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from streamproc.logs import escaped
from streamproc.posts.record import Batch, ReadOptions

_COLUMNS = ("id", "status", "text", "author", "time", "lang", "url", "reply_to", "attached")

_FLAGS = (
    *(
        click.option(
            f"--{role}-column",
            metavar="NAME",
            help=f"Column or JSON field with the post's {role}, if the wrong one or none is taken.",
        )
        for role in ("text", "id", "author", "time")
    ),
    click.option(
        "--keep",
        metavar="NAME",
        multiple=True,
        help="Input column or field to carry into the output, or '*' for all. Repeatable.",
    ),
    click.option(
        "--day-first/--month-first",
        default=None,
        help="How to read dates such as 01/02/2026, if the input does not show it.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="Encoding of a table or text file, such as cp1251. Recognised by default.",
    ),
    click.option(
        "--plain-text",
        is_flag=True,
        help="Read each line of a file as one post, whatever it holds.",
    ),
)


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the readers' flags to a command, which gets them as one `reading` argument."""

    @functools.wraps(command)
    def with_reading(*args: Any, **values: Any) -> Any:
        chosen = {name: values.pop(name) for name in ReadOptions.__dataclass_fields__}
        chosen["keep"] = tuple(dict.fromkeys(chosen["keep"]))
        return command(*args, reading=ReadOptions(**chosen), **values)

    decorated: Callable[..., Any] = with_reading
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated


def read_files(paths: Sequence[str], reading: ReadOptions) -> Iterator[Batch]:
    """Yield the batches of each file in turn, reporting broken lines on standard error."""
    from streamproc.posts.files import name_of, read_file
    from streamproc.posts.repeats import SharedIds

    ids = SharedIds()
    for path in paths:
        for batch in read_file(path, reading, ids=ids):
            for letter in batch.dead_letters:
                click.echo(f"{name_of(path)}:{letter.place}: {escaped(letter.reason)}", err=True)
            yield batch


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", help="Write to a .jsonl, .gz, .csv or .tsv file.")
@read_options
def read(files: tuple[str, ...], output: str | None, reading: ReadOptions) -> None:
    """Print posts as they were understood.

    The format is recognised from each file's content. A FILE of - is standard input.
    """
    from streamproc.posts.output import open_output

    with open_output(output, [*_COLUMNS, *reading.keep], inputs=files) as writer:
        for batch in read_files(files, reading):
            writer.write([*batch.posts, *batch.deletions])
