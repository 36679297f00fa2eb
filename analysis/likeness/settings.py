from pydantic import field_validator

from stimuli.support.toml import Section


class LikenessSettings(Section):
    """Keys of [analysis]."""

    frequency_language: str = "en"
    """The language whose word frequencies are controlled for."""

    @field_validator("frequency_language")
    @classmethod
    def _has_frequencies(cls, language: str) -> str:
        from wordfreq import available_languages

        if language not in (known := sorted(available_languages())):
            raise ValueError(
                f"there are no word frequencies for '{language}'. Use one of {', '.join(known)}."
            )
        return language
