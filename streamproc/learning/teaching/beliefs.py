"""How likely each post is to have each sense that the corrections speak of."""

from streamproc.learning.teaching.answers import Beliefs
from streamproc.learning.teaching.targets import beliefs_of, found_senses, teach

__all__ = ["Beliefs", "beliefs_of", "found_senses", "teach"]
