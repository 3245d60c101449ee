"""How speech is recognised."""

from typing import Literal

from pydantic import Field

from v2tatc_data.recipe.section import Section


class Transcription(Section):
    """`prompts` maps a language to text in the style to write. It replaces the built-in one; "" turns that off.

    `pack` reads consecutive calls in one window. Unset, OpenAI's own models do and fine-tunes do not.
    """

    model: str = Field("openai/whisper-large-v3-turbo", min_length=1)
    revision: str | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    pack: bool | None = None
    prompts: dict[str, str] = {}
