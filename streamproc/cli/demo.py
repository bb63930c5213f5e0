"""The `demo` command."""

from pathlib import Path

import click

from streamproc.cli.printing import one_line, print_senses, print_table

_PACKAGE = Path(__file__).parents[1]
_POSTS = _PACKAGE / "demo_posts.jsonl"
_TERMS = ("apple", "jaguar", "python")
_SHOWN = 4


@click.command()
@click.option(
    "--posts", is_flag=True, help="Only print the sample posts, to try other commands on."
)
def demo(posts: bool) -> None:
    """Run the embedded stream on sample posts, offline."""
    if posts:
        click.echo(_POSTS.read_bytes(), nl=False)
        return

    import logging
    import tempfile

    import msgspec

    from streamproc.api import Senses
    from streamproc.entities.kb.build import build
    from streamproc.entities.kb.sources.files import read_source
    from streamproc.entities.record import Links
    from streamproc.pipeline.embedded.file import FileInput
    from streamproc.pipeline.embedded.outputs import ENTITIES
    from streamproc.pipeline.options import WorkerOptions
    from streamproc.pipeline.run import run_embedded
    from streamproc.posts.record import ReadOptions
    from streamproc.senses.labelling.labeller import Label
    from streamproc.store.private import own_state
    from streamproc.store.repository import RedisRepository

    logging.getLogger("streamproc").setLevel(logging.WARNING)
    click.echo(f"Streaming model-written posts about {', '.join(_TERMS)}...", err=True)
    with tempfile.TemporaryDirectory() as folder, own_state(Path(folder)) as database:
        state, kb, output = Path(folder), Path(folder, "kb"), Path(folder, "labels.jsonl")
        tables = sorted((_PACKAGE / "demo_kb").glob("*.tsv"))
        build((fact for table in tables for fact in read_source(str(table), None)), kb)
        source = FileInput(str(_POSTS), ReadOptions(), drain=True)
        run_embedded(database, state, source, str(output), WorkerOptions(_TERMS, kb=str(kb)))
        summaries = [Senses(RedisRepository(database)).describe(term) for term in _TERMS]
        labels = msgspec.json.Decoder(Label).decode_lines(output.read_bytes())
        links = msgspec.json.Decoder(Links).decode_lines((state / ENTITIES).read_bytes())

    click.secho("\nThe senses that it found, with no labels to learn from", bold=True)
    print_senses(summaries)
    click.secho("\nThe first post of each sense", bold=True)
    first = {label.sense: label for label in reversed(labels)}
    shown = [first[sense.id] for each in summaries for sense in each.senses if sense.id in first]
    print_table(
        ("sense", "confidence", "evidence", "post"),
        [
            (x.sense, f"{x.confidence:.2f}", one_line(", ".join(x.evidence), 26), x.text)
            for x in shown
        ],
    )
    click.secho("\nSome mentions, linked to a tiny knowledge base", bold=True)
    mentions = ([f"{m.text} = {m.entity}" for m in each.mentions if m.entity] for each in links)
    for found in [each for each in mentions if len(each) > 1][:_SHOWN]:
        click.echo("; ".join(found))
    click.echo("\nNext: streamproc run --term apple --input bluesky --port 8080")
