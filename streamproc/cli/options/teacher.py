"""The options that let a language model answer the review's questions."""

from typing import TYPE_CHECKING

import click

from streamproc.cli.options.common import gathered

if TYPE_CHECKING:
    from streamproc.services.teacher import TeacherOptions


def _teacher(
    teacher_url: str | None, teacher_model: str | None, questions: int | None
) -> "TeacherOptions | None":
    if not teacher_url:
        if teacher_model or questions is not None:
            raise click.UsageError("--teacher-model and --questions need --teacher URL.")
        return None
    if not teacher_model:
        raise click.UsageError("--teacher needs --teacher-model NAME.")
    from streamproc.senses.teacher import QUESTIONS
    from streamproc.services.teacher import TeacherOptions

    chosen = TeacherOptions(
        teacher_url, teacher_model, QUESTIONS if questions is None else questions
    )
    chosen.client()  # refuses a bad URL or key before any work is done
    return chosen


_SERVER = (
    click.option(
        "--teacher",
        "teacher_url",
        metavar="URL",
        help="An OpenAI-compatible API to ask about a few posts, such as "
        "http://localhost:8080/v1. Its key is read from STREAMPROC_TEACHER_KEY.",
    ),
    click.option("--teacher-model", metavar="NAME", help="The model to ask there."),
)
teacher_options = gathered(
    "teacher",
    _teacher,
    *_SERVER,
    click.option(
        "--questions",
        type=click.IntRange(0, 1000),
        help="The most posts of each term to ask the teacher about. [default: 100]",
    ),
)
# For an audit, which has its questions with a teacher or without.
judge_options = gathered(
    "teacher",
    lambda teacher_url, teacher_model: _teacher(teacher_url, teacher_model, None),
    *_SERVER,
)
