"""Telling text that is plainly not English from English with names, slang and typos in it."""

import unicodedata
from collections.abc import Callable

from wordtone.errors import TextError
from wordtone.text.cleaning import words_of

_ADVICE = "this model reads English, so translate the text first"


def require_english(text: str, known: Callable[[str], bool]) -> None:
    """`known` says whether the model has met a lower-case word. Doubt is settled in favour of the text."""
    words = words_of(text)
    strange = [word for word in words if not known(word.lower())]
    other_script = [word for word in strange if not unicodedata.name(word[0], "").startswith("LATIN")]
    # Chinese and Japanese have no spaces, so there a character counts for half a word.
    foreign = sum(max(1, len(word) / 2) if unicodedata.east_asian_width(word[0]) == "W" else 1 for word in other_script)
    if sum(map(len, other_script)) > 1 and foreign > 2 * (len(words) - len(other_script)):
        raise TextError(f"the text is not in the Latin alphabet; {_ADVICE}")
    plain = [word for word in words if text.isupper() or word.islower()]  # a capital may mark a name
    telling = [word for word in plain if len(word) > 2]
    unknown = [word for word in telling if not known(word.lower())]
    if len(words) < 3 or len(plain) < 2 or not unknown or len(unknown) < 0.5 * len(telling):
        return
    import py3langid

    ranked = py3langid.rank(text[:2000].lower())
    language, score = next((code, score) for code, score in ranked if code in _LANGUAGES)
    if score - dict(ranked)["en"] > _MARGIN:
        raise TextError(f"the text seems to be in {_LANGUAGES[language]}; {_ADVICE}")


_MARGIN = 12  # in log-likelihood
_LANGUAGES = {
    **{"ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German", "es": "Spanish", "et": "Estonian"},
    **{"fi": "Finnish", "fr": "French", "hr": "Croatian", "hu": "Hungarian", "id": "Indonesian", "it": "Italian"},
    **{"lt": "Lithuanian", "lv": "Latvian", "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese"},
    **{"ro": "Romanian", "sk": "Slovak", "sl": "Slovene", "sv": "Swedish", "sw": "Swahili", "tl": "Tagalog"},
    **{"tr": "Turkish", "vi": "Vietnamese"},
}
