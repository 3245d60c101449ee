"""What goes before a text, and the text as the model gives it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Opening:
    """A prompt, which may be empty, then the tokens that name the language and the task.

    A text that is searched for on several `beams` is `timed`: it has Whisper's timestamps between its sentences.
    With `phrases`, that search favours English phraseology. If it `carries`, each clip's text follows those of the
    clips before it in its window; otherwise it follows the opening.
    """

    prompt: tuple[int, ...]
    task: tuple[int, ...]
    beams: int = 1
    phrases: bool = False
    carries: bool = False

    @property
    def timed(self) -> bool:
        return self.beams > 1


@dataclass(frozen=True)
class Reading:
    """Tokens, without timestamps or the end mark. Token i lies between frames `edges[i]` and `edges[i + 1]`."""

    tokens: list[int]
    edges: list[int]
    log_probabilities: list[float]


NOTHING = Reading([], [0], [])


def joined(first: Reading, rest: Reading) -> Reading:
    """`rest` counts its frames from where `first` ends."""
    edges = first.edges + [first.edges[-1] + edge for edge in rest.edges[1:]]
    return Reading(first.tokens + rest.tokens, edges, first.log_probabilities + rest.log_probabilities)
