"""A checkpoint's tokenizer. Fine-tunes often ship only part of one, or none."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from faster_whisper.tokenizer import Tokenizer as WhisperTokenizer
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from v2tatc_data.errors import FileError
from v2tatc_data.voice.whisper.checkpoint import read_json

# OpenAI released three vocabularies, told apart by their size.
_STOCK = {51_864: "openai/whisper-tiny.en", 51_865: "openai/whisper-tiny", 51_866: "openai/whisper-large-v3-turbo"}
_TIMESTAMPS = 1501


class Vocabulary:
    """Of a converted model. No text holds an `unspoken` token, and none begins with a `wordless` one."""

    def __init__(self, folder: Path) -> None:
        self.special = WhisperTokenizer(Tokenizer.from_file(str(folder / "tokenizer.json")), multilingual=False)
        self.unspoken = np.array(self.special.non_speech_tokens)
        self.wordless = np.setdiff1d(wordless_tokens(self.special.tokenizer), self.special.eot)
        self.piece: Callable[[int], str] = cache(lambda token: self.special.decode([token]))

    def starts_word(self, token: int) -> bool:
        return self.piece(token)[:1].isspace()

    def word_edges(self, tokens: Sequence[int]) -> list[int]:
        """Word i is `tokens[edges[i]:edges[i + 1]]`. It runs from one token that begins with a space to the next."""
        return [*(at for at, token in enumerate(tokens) if not at or self.starts_word(token)), len(tokens)]


def read_tokenizer(folder: Path, size: int) -> Tokenizer:
    """`size` is the number of rows in the model's embeddings."""
    try:
        tokenizer = _own(folder) or Tokenizer.from_file(_stock(folder, size))
    except FileError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower
        raise FileError(
            folder, f"has no usable tokenizer ({error}). Copy its base model's tokenizer.json here."
        ) from error
    if tokenizer.token_to_id("<|notimestamps|>") is None:
        raise FileError(folder, "has a tokenizer that is not Whisper's. Copy its base model's tokenizer.json here.")
    return tokenizer


def token_list(tokenizer: Tokenizer, size: int) -> list[str]:
    """One name for each row of the embeddings. Older tokenizers leave out the timestamps. One name is empty."""
    rows = tokenizer.get_vocab()
    first = rows["<|notimestamps|>"] + 1
    stamps = {first + step: f"<|{step * 0.02:.2f}|>" for step in range(_TIMESTAMPS)}
    named = stamps | {row: token for token, row in rows.items()}
    return [named.get(row, f"<|unused{row}|>") for row in range(size)]


def wordless_tokens(tokenizer: Tokenizer) -> list[int]:
    """What a text may not begin with. After a lone "." Whisper ends it, however much is said."""
    wordless = re.compile(r"Ġ?[.,!?-]*|<\|endoftext\|>")  # Ġ is a space
    return sorted(row for token, row in tokenizer.get_vocab().items() if wordless.fullmatch(token))


def _own(folder: Path) -> Tokenizer | None:
    if (folder / "tokenizer.json").exists():
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    if not all((folder / name).exists() for name in ("vocab.json", "merges.txt", "added_tokens.json")):
        return None
    tokenizer = Tokenizer.from_str(
        ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt")).to_str()
    )
    added = read_json(folder / "added_tokens.json")
    tokenizer.add_special_tokens(sorted(added, key=added.__getitem__))
    return tokenizer if all(tokenizer.token_to_id(token) == row for token, row in added.items()) else None


def _stock(folder: Path, size: int) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if size not in _STOCK:
        raise FileError(folder, f"has a vocabulary of its own ({size} tokens) but no tokenizer.json.")
    path = try_to_load_from_cache(_STOCK[size], "tokenizer.json")
    return path if isinstance(path, str) else str(hf_hub_download(_STOCK[size], "tokenizer.json"))
