"""Scores the labels that `streamproc run` publishes for the second half of each term's posts,
beside those that `streamproc label` gives the same posts."""

import subprocess
import tempfile
from pathlib import Path

import msgspec
from gold import Gold, ambiguous, macro_f1, parser, show

from streamproc.senses.labelling.label import Label


def labels_from(
    command: list[str], golds: list[Gold], output: Path
) -> dict[tuple[str, str], Label]:
    terms = [word for gold in golds for word in ("--term", gold.term)]
    subprocess.run(["streamproc", *command, *terms, "-o", output], check=True, capture_output=True)
    labels = msgspec.json.Decoder(Label).decode_lines(output.read_bytes())
    return {(each.term, each.id): each for each in labels}


def compare(golds: list[Gold], seed: int, folder: Path) -> list[dict[str, float]]:
    streams = [gold.shuffled(seed) for gold in golds]
    # The terms' posts are interleaved, so that all the streams start and end together.
    timed = [(at / len(posts), post) for posts in streams for at, post in enumerate(posts)]
    posts = {post.id: post for _, post in sorted(timed, key=lambda each: each[0])}
    path = folder / "posts.jsonl"
    path.write_bytes(msgspec.json.Encoder().encode_lines(posts.values()))
    state = str(folder / "state")
    commands = {
        "run": ["run", "--input", str(path), "--state", state, "--drain", "--port", "0"],
        "label": ["label", str(path)],
    }
    runs: list[dict[str, float]] = [{} for _ in golds]
    for name, command in commands.items():
        labels = labels_from(command, golds, folder / f"{name}.jsonl")
        for run, gold, stream in zip(runs, golds, streams, strict=True):
            later = [labels[gold.term, post.id] for post in stream[len(stream) // 2 :]]
            run[f"macro-F1 of `{name}`"] = macro_f1(gold, later)
    return runs


def main() -> None:
    arguments = parser(__doc__).parse_args()
    for path in arguments.gold:
        runs = []
        for seed in range(arguments.seeds):
            with tempfile.TemporaryDirectory() as folder:
                runs += compare(ambiguous(path), seed, Path(folder))
        show(path.name, runs)


if __name__ == "__main__":
    main()
