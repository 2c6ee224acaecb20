"""Caption files that are named after their pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from posixpath import basename, dirname

from wordtone.preparing.folder import folded, stem, suffix


def caption_files(names: Iterable[str]) -> list[str]:
    return [name for name in names if suffix(name) in (".txt", ".caption")]


def pair(pictures: list[str], files: list[str]) -> dict[str, list[str]]:
    """Each picture's caption files, `a.txt` or `a.jpg.txt`: beside it, or else in a folder of captions alone."""
    paired = _by(lambda name: name, pictures, files, shared=True)
    places = set(map(dirname, pictures))
    classes = set(map(basename, places)) - {""}
    files = [file for file in files if dirname(file) not in places]
    for key in (
        lambda name: f"{_parent(name)}/{basename(name)}",  # images/cats/a.jpg and text/cats/a.txt
        lambda name: f"{dirname(dirname(name))}/{basename(name)}",  # val/images/a.jpg and val/text/a.txt
        basename,
    ):
        if not files:
            break
        paired = _by(key, pictures, files) | paired
        taken = {file for some in paired.values() for file in some}
        files = [file for file in files if file not in taken and _parent(file) not in classes]
    return paired


def _parent(name: str) -> str:
    return basename(dirname(name))


def _by(key: Callable[[str], str], pictures: list[str], files: list[str], shared: bool = False) -> dict[str, list[str]]:
    """Match by key. Unless `shared`, a match that is in any doubt is none."""
    offers, owners, paired = defaultdict(list), defaultdict(list), defaultdict[str, list[str]](list)
    for file in files:
        offers[key(stem(folded(file)))].append(file)
    for picture in pictures:
        for name in (stem(plain := folded(picture)), plain):
            if key(name) in offers:
                owners[key(name)].append(picture)
    for name, suited in owners.items():
        if shared or len(suited) == len(set(map(_parent, offers[name]))) == 1:
            for picture in suited:
                paired[picture] += offers[name]
    return dict(paired)
