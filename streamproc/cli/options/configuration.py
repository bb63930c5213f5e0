"""Lets every option come from the environment or a TOML file. A flag beats both, in that order."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

# Left to linger in a shell or a file, these would turn one command into another.
_FLAG_ONLY = {
    "add", "remove", "dry-run", "off", "to", "sense", "posts", "search", "author", "limit",
    "sheet", "teach", "compare", "wait",
}  # fmt: skip
# These mean something else to other commands, which therefore take them only as flags. A run's
# `output` in a shared file must not have `posts` or `counts` write over it.
_SET_ONLY_FOR = {
    "output": {"run", "label"},
    "method": {"run", "label"},
    "answers": {"label"},
    "with-unsure": {"label"},
    "since": {"posts", "counts", "relabel", "audit", "why"},
}


class Lines(click.types.StringParamType):
    """For repeatable options whose values hold spaces: a variable gives one a line."""

    envvar_list_splitter = "\n"


class Commas(click.types.StringParamType):
    envvar_list_splitter = ","


def configurable(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        for each in command.commands.values():
            configurable(each)
        return command
    for name, option in _settings(command):
        if name != "kafka-option":  # which has a variable for each setting
            variable = "STREAMPROC_" + name.upper().replace("-", "_")
            option.envvar = [variable, *(option.envvar or ())]
    command.params.append(
        click.Option(
            ["--config"],
            envvar="STREAMPROC_CONFIG",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            is_eager=True,
            expose_value=False,
            callback=_read_config,
            help="TOML file of options, such as: term = ['apple'].",
        )
    )
    return command


def _settings(command: click.Command) -> Iterator[tuple[str, click.Option]]:
    """An option comes under each of its long names. If two are set, the later name wins."""
    if isinstance(command, click.Group):
        for each in command.commands.values():
            yield from _settings(each)
    for option in command.params:
        for name in [flag[2:] for flag in option.opts if flag.startswith("--")]:
            is_shared = name not in _SET_ONLY_FOR or command.name in _SET_ONLY_FOR[name]
            if isinstance(option, click.Option) and is_shared and name not in _FLAG_ONLY:
                yield name, option


def _read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    try:
        found = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"{path} is not TOML in UTF-8: {error}") from error
    values = {key.lower().replace("_", "-"): value for key, value in found.items()}
    known = {name for name, _ in _settings(context.find_root().command)}
    if unknown := sorted(values.keys() - known):
        from difflib import get_close_matches

        hint = "".join(
            f" Did you mean {near!r}?" for near in get_close_matches(unknown[0], known, 1)
        )
        raise click.BadParameter(f"{path} sets {unknown[0]!r}, which is no option.{hint}")
    context.default_map = {
        str(option.name): _several(values[name]) if option.multiple else _one(name, values[name])
        for name, option in _settings(context.command)
        if name in values
    }


def _one(name: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise click.BadParameter(f"{name!r} takes one value")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _several(value: Any, under: str = "") -> list[str]:
    """A table becomes `key=value` pairs. TOML reads `sasl.username` as two nested tables."""
    if isinstance(value, dict):
        keys = {f"{under}.{key}" if under else key: inner for key, inner in value.items()}
        return [pair for key, inner in keys.items() for pair in _several(inner, key)]
    items = value if isinstance(value, list) else [value]
    return [f"{under}={_one(under, item)}" if under else _one("an item", item) for item in items]
