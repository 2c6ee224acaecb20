"""Telling text that is plainly not English from English with names, slang and typos in it."""

import unicodedata

from wordtone.errors import TextError
from wordtone.text.cleaning import words_of
from wordtone.text.spelling import is_word
from wordtone.text.vocabulary import Vocabulary

_ADVICE = "this model reads English, so translate the text first"
_GLUE = frozenset({"and", "at", "from", "it", "my", "of", "that", "the", "this", "to", "with", "you"})
_COMMON = {"de": "German", "es": "Spanish", "fr": "French", "it": "Italian", "pt": "Portuguese"}
_LANGUAGES = {
    **_COMMON,
    **{"ca": "Catalan", "cs": "Czech", "da": "Danish", "et": "Estonian", "fi": "Finnish", "hr": "Croatian"},
    **{"hu": "Hungarian", "id": "Indonesian", "lt": "Lithuanian", "lv": "Latvian", "nl": "Dutch", "no": "Norwegian"},
    **{"pl": "Polish", "ro": "Romanian", "sk": "Slovak", "sl": "Slovene", "sv": "Swedish", "sw": "Swahili"},
    **{"tl": "Tagalog", "tr": "Turkish", "vi": "Vietnamese"},
}


def require_english(text: str, vocabulary: Vocabulary) -> None:
    """Words in the model's `vocabulary` count as English. Doubt is settled in favour of the text."""
    words = words_of(text)
    other = [w for w in words if w.lower() not in vocabulary and not unicodedata.name(w[0], "").startswith("LATIN")]
    # Chinese and Japanese have no spaces, so there a character counts for half a word.
    count = sum(max(1, len(word) / 2) if unicodedata.east_asian_width(word[0]) == "W" else 1 for word in other)
    if sum(map(len, other)) > 1 and count > 2 * (len(words) - len(other)):
        raise TextError(f"the text is not in the Latin alphabet; {_ADVICE}")

    shouted = text.isupper()
    plain = [word.lower() for word in words if shouted or word.islower()]  # a capital may mark a name
    if len(words) < 3 or len(plain) < 2 or sum(word.lower() in _GLUE for word in words) > 0.1 * len(words):
        return
    opening = words[:1] if len(plain) == len(words) - 1 else []  # a capital that only starts the sentence
    telling = [word for word in {*plain, *map(str.lower, opening)} if len(word) > 2]
    unknown = sum(not is_word(word, vocabulary) for word in telling)
    if not unknown or unknown < len(telling) / 4:
        return
    import py3langid

    scores = dict(py3langid.rank(text[:2000].lower()))
    language = max(_LANGUAGES, key=scores.__getitem__)
    # Heavy slang can look like any rare language, by up to about 17 in log-likelihood.
    obvious = language in _COMMON and unknown >= max(2, len(telling) / 2) and scores[language] == max(scores.values())
    if scores[language] - scores["en"] > (5 if obvious else 22):
        raise TextError(f"the text seems to be in {_LANGUAGES[language]}; {_ADVICE}")
