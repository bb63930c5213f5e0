"""What every reader produces, whatever the format of its input."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from msgspec import UNSET, Struct, UnsetType

# What a reader sees beside a post's own text: alt text, a link card, a poll's options and tags.
Attachment = Literal["alt", "card", "poll", "tags"]
Attached = dict[Attachment, str]
# It stands between two pieces of text, so that no phrase is found across them.
APART = " | "


class Post(Struct, omit_defaults=True, gc=False):
    """One post. `time` is UTC in ISO 8601, and `fields` holds input fields kept on request.

    `author_id` is the service's lasting id of the account, where that is not `author` itself.
    Terms are looked for in `text` and in what is `attached` to it.

    >>> post = Post("1", "Look who came", attached={"alt": "A jaguar"})
    >>> post.whole_text, post.part_at(0), post.part_at(18)
    ('Look who came | A jaguar', None, 'alt')
    """

    id: str
    text: str
    author: str | None = None
    time: str | None = None
    lang: str | None = None
    url: str | None = None
    reply_to: str | None = None
    fields: dict[str, Any] | None = None
    author_id: str | None = None
    attached: Attached | None = None

    @property
    def whole_text(self) -> str:
        """All that a reader sees: the post's own text, and then what is attached."""
        return whole_text(self.text, self.attached)

    def part_at(self, offset: int) -> Attachment | None:
        """Which attachment has this character of `whole_text`. None is the post's own text."""
        part, start = None, len(self.text) + len(APART) if self.text else 0
        for kind, text in (self.attached or {}).items():
            if offset >= start:
                part = kind
            start += len(text) + len(APART)
        return part

    @property
    def account(self) -> str | None:
        """What the deletion of its author's account would name."""
        return self.author_id or self.author


def whole_text(text: str, attached: Attached | None) -> str:
    if not attached:
        return text
    return APART.join([text, *attached.values()] if text else attached.values())


class Deletion(Struct, gc=False):
    """Word that a post has been withdrawn, or, with `account`, every post of that account.

    An account's deletion has an `id` that no post has, so code that knows only ids ignores it.
    """

    id: str
    status: Literal["deleted"] = "deleted"
    account: str | UnsetType = UNSET
    time: str | UnsetType = UNSET

    @classmethod
    def of(cls, id: str) -> Self:
        """The deletion that has this id, which is all that a table of deletions holds."""
        account = id.removeprefix("account:")
        return cls(id) if account == id else cls.of_account(account)

    @classmethod
    def of_account(cls, account: str, time: str | None = None) -> Self:
        return cls(f"account:{account}", account=account, time=time or UNSET)


class DeadLetter(Struct):
    """Input that is not a post. `place` is a file's line number, or a message's index."""

    place: int
    reason: str
    raw: bytes


@dataclass(slots=True)
class Batch:
    """A stretch of input.

    `deleted_at` has, for each deletion, how many posts were read before it.
    `position` is where reading goes on after this batch, in the reader's own unit.
    """

    posts: list[Post] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    position: int = 0
    deleted_at: list[int] = field(default_factory=list, compare=False)

    def delete(self, deletion: Deletion) -> None:
        self.deletions.append(deletion)
        self.deleted_at.append(len(self.posts))

    def size(self) -> int:
        """How many posts, deletions and dead letters it holds."""
        return len(self.posts) + len(self.deletions) + len(self.dead_letters)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The user's overrides of what the readers work out for themselves."""

    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    time_column: str | None = None
    keep: tuple[str, ...] = ()
    day_first: bool | None = None
    encoding: str | None = None
    plain_text: bool = False


class UnreadableError(ValueError):
    """Raised inside the readers for what becomes a dead letter. Its message is the reason."""


def for_python(reason: str) -> str:
    """A reader's reason with arguments in place of the command's flags.

    >>> for_python("name one with --text-column")
    'name one with text_column='
    """
    reason = reason.replace("--day-first or --month-first", "day_first=True or day_first=False")
    reason = re.sub(r", or with its number.*| \([^()]*--encoding\)", "", reason)
    return re.sub(r"--(text|id|author|time)-column", r"\1_column=", reason)
