"""Between text and one model's tokens. A free answer and the probabilities end at the same marks."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from models.base import ModelUnavailable
from models.language.prompts import Dialogue
from stimuli.support.text import fold_answer

TODAY = datetime(2024, 7, 26)
"""For chat templates that put the date into the prompt, which would make each day's answers differ."""
ENDINGS = '\n\r.,;:!?()"“”«»*`…。，；：！？'
# A point, comma or colon inside a word or number (3.5) does not end it.
_END = re.compile(rf"(?![.,:]\w)[{re.escape(ENDINGS)}]")
_OPENING = re.compile(r"""^(?:[\s"“”«»'‘’*_`>(:…]|[.\-–](?!\w))+""")
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.+?)\1\s*\)""")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def first_phrase(raw: str, cue: str = "") -> str:
    """Without a repeat of the prompt's last line, or the quotation marks and emphasis around it."""
    text = _OPENING.sub("", raw)
    if cue and (echo := re.match(re.escape(cue) + r"(?!(?<=\w)\w)", text, re.IGNORECASE)):
        text = _OPENING.sub("", text[echo.end() :])
    return " ".join(_END.split(text, maxsplit=1)[0].split()).rstrip("'’_ ")


def ends_answer(token: str) -> bool:
    return token.lstrip(" \t").startswith(tuple(ENDINGS))


def has_a_line(raw: str) -> bool:
    return "\n" in raw.lstrip()


def printable(raw: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", raw.replace("\r", "\n"))


def variants(spellings: Iterable[str]) -> list[str]:
    """In the usual letter cases, with either apostrophe, and with and without a leading space."""
    return sorted(
        {
            space + cased.replace("'", apostrophe)
            for text in spellings
            for cased in (text, text.lower(), text.capitalize(), text.upper())
            for apostrophe in "'’"
            for space in ("", " ")
        }
    )


Tokens = tuple[int, ...]


class Tokeniser:
    def __init__(self, inner: Any, network: Any, chat: bool) -> None:
        self.inner = inner
        self.chat = chat and bool(inner.chat_template)
        self._causal = not network.config.is_encoder_decoder
        added = inner.added_tokens_decoder
        special = {*inner.all_special_ids, *(token for token in added if added[token].special)}
        special.discard(inner.unk_token_id)
        ends = network.generation_config.eos_token_id
        # A chat model ends its turn with a control token, which its settings do not always name.
        self.stops = {*special, inner.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        self._controls = [added[token].content for token in added if token in self.stops]
        texts = inner.batch_decode([[token] for token in range(len(inner))])
        self.endings = self.stops | {token for token, text in enumerate(texts) if ends_answer(text)}
        self._spelled: dict[str, set[Tokens]] = {}

    def shown(self, dialogue: Dialogue) -> str:
        """The very text that the model gets."""
        text = dialogue.text
        if control := next((control for control in self._controls if control in text), None):
            raise ModelUnavailable(f"it would read '{control}' as a command, not as text. Remove that.")
        if not self.chat:
            return text
        # Templates are given only plain data, so the date is written into the template itself.
        template = _NOW.sub(
            lambda call: f"{call[1]}{TODAY:{call[2]}}{call[1]}", self.inner.get_chat_template()
        )
        return self.inner.apply_chat_template(
            dialogue.messages,
            chat_template=template,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )

    def prompt(self, shown: str) -> Tokens:
        tokens = self.inner.encode(shown, add_special_tokens=not self.chat, verbose=False)
        closed = self._causal and not self.chat and tokens[-1] == self.inner.eos_token_id
        return tuple(tokens[:-1] if closed else tokens)

    def text(self, tokens: Iterable[int]) -> str:
        return self.inner.decode(list(tokens), clean_up_tokenization_spaces=False)

    def answers(self, spellings: Iterable[str]) -> list[Tokens]:
        """Ways to write the answer, such that no text is one of them, and an ending, in two ways."""
        found = {tokens for text in variants(spellings) for tokens in self._ways(text)}
        return sorted(
            tokens
            for tokens in found
            if not any(tokens[:at] in found and tokens[at] in self.endings for at in range(1, len(tokens)))
        )

    def _ways(self, text: str) -> set[Tokens]:
        """Some tokenisers put a space before any text, and show a word without one only after a line."""
        if text not in self._spelled:
            line, after_line = self._plain("\n"), self._plain("\n" + text)
            ways = {self._plain(text), after_line[len(line) :]}
            self._spelled[text] = {
                tokens for tokens in ways if tokens and fold_answer(self.text(tokens)) == fold_answer(text)
            }
        return self._spelled[text]

    def _plain(self, text: str) -> Tokens:
        return tuple(self.inner.encode(text, add_special_tokens=False))
