import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordtone.errors import TextError
from wordtone.models.card import SHIPPED
from wordtone.restyling.api import SAMPLES
from wordtone.text.cleaning import passages, spelt_out, written
from wordtone.text.language import require_english
from wordtone.text.spelling import mended
from wordtone.text.vocabulary import Vocabulary

WORDS = Vocabulary.read(SHIPPED / "words.txt")


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("had to move :(", "had to move sad face"),
        ("yay:)", "yay smiling face"),
        ("</3 <3", "broken heart red heart"),
        ("🌧️🔥", "cloud with rain fire"),
        ('":(" (so sad :(😢', '" sad face " (so sad sad face crying face'),
        ("we lost 0:3 (see 4:3)", "we lost 0:3 (see 4:3)"),
        ("#GoldenHour", "Golden Hour"),
        ("at 10:30 (see: Plan D: go) https://a.example/x:(", "at 10:30 (see: Plan D: go)"),
    ],
)
def test_symbols_are_put_into_words(text, spelt):
    assert " ".join(spelt_out(written(text)).split()) == spelt


@given(st.text("ab .!\n", max_size=300), st.integers(1, 20))
def test_passages_keep_every_word_in_order(text, size):
    parts = passages(text, size)
    assert " ".join(parts).split() == text.split()
    assert all(0 < len(part.split()) <= size for part in parts)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("freezng", "freezing"), ("saaaad", "sad"), ("stormey", "stormy"), ("wetness", "wetness"), ("qzxv", "qzxv")],
)
def test_typos_are_mended_and_words_are_not(typed, meant):
    assert mended(typed, WORDS) == meant


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Me encantaba la vista pero tuve que mudarme", "Spanish"),
        ("LA CASA ESTÁ VACÍA Y TRISTE", "Spanish"),
        ("Estoy muy triste", "Spanish"),
        ("Estoy muy triste hoy", "Spanish"),
        ("Il pleut sur la ville", "French"),
        ("Ein kalter Morgen im Wald", "German"),
        ("今天天气很好", "Latin alphabet"),
        ("Мне очень грустно", "Latin alphabet"),
    ],
)
def test_other_languages_are_named(text, named):
    with pytest.raises(TextError, match=named):
        require_english(text, WORDS)


def test_english_with_names_slang_and_typos_passes():
    texts = ["i luv u 4eva bae", "yaaas kween slayyy", "teh sunest ovre teh ocaen", "sunset in 東京", "¯\\_(ツ)_/¯"]
    texts += [
        "Parque Nacional Torres del Paine",
        "lago di braies at dawn",
        "Tromso in march",
        "Siobhán and Xiaoming in Reykjavík",
    ]
    assert [require_english(text, WORDS) for text in texts] == [None] * len(texts)


def test_offline_before_the_first_download_says_what_to_do(tmp_path):
    words = [sys.executable, "-m", "wordtone", "restyle", SAMPLES / "lake.jpg", "-t", "dusk", "-o", tmp_path / "a.jpg"]
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(words, env=offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "connect to huggingface.co" in done.stderr and done.stderr.count("\n") == 1
