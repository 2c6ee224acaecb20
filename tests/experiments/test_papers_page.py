import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "papers.md").read_text("utf-8")
LINKS = re.findall(r"\[([^\]]+)\]\(([^)#]+)[^)]*\)", PAGE)


def test_every_file_that_the_page_names_exists():
    assert len(LINKS) > 50 and [target for _, target in LINKS if not (DOCS / target).exists()] == []


def test_every_test_that_the_page_names_exists():
    named = [(name, target) for name, target in LINKS if re.fullmatch(r"test_\w+", name)]
    assert len(named) > 25
    assert [name for name, target in named if f"def {name}(" not in (DOCS / target).read_text("utf-8")] == []


def test_every_equation_and_table_has_its_row():
    parts = [f"Equation {number}:" for number in range(1, 12)] + [f"Table {n}:" for n in ("I", "II", "III", "IV")]
    assert [part for part in parts if f"| {part}" not in PAGE] == []
