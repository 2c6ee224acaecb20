"""Working out a folder's layout, and listing its pictures with their captions."""

import os
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from wordtone.errors import DataError
from wordtone.preparing import published, sidecars
from wordtone.preparing.captions import read_text, tidy
from wordtone.preparing.columns import Columns
from wordtone.preparing.folder import Folder, folded, stem, suffix
from wordtone.preparing.items import Item, Reason
from wordtone.preparing.tables import UNREADABLE, read_table

UNCAPTIONED = "pictures alone"
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_TELLING = re.compile(r"caption|metadata", re.IGNORECASE)
_NOT_CAPTIONS = re.compile(r"(readme|licen[cs]e|copying|leave.out)[^/]*$", re.IGNORECASE)
_SPLIT = re.compile(r"(?<![a-z])(train|training|val|valid|validation|dev|test|testing|eval|evaluation)(?![a-z])")


@dataclass
class Source:
    layout: str
    items: list[Item]
    doubts: list[str] = field(default_factory=list)
    """Why files that might have held captions gave none."""


def gather(folder: Folder, tables: list[Path], columns: Columns) -> Source:
    """Every picture, with the captions in `tables`, or else with those that the folder holds."""
    if not folder.pictures:
        hint = ": export them from its Parquet files" if ".parquet" in map(suffix, folder.others) else ""
        raise DataError(f"{folder.path} has no pictures{hint}")
    source = Source(UNCAPTIONED, [Item(name) for name in folder.pictures])
    if roots := published.cub_roots(folder):
        source = Source("CUB", [item for root in roots for item in published.birds(folder, root)])
    elif published.is_oxford(folder):
        source = Source("Oxford-102", [item for item in source.items if "segmim_" not in item.original])
    _from_captions(source, folder, tables, columns)
    for item in source.items:
        marks = _SPLIT.findall((item.split or posixpath.dirname(item.original)).lower())
        item.split = "" if not marks else "train" if marks[0].startswith("train") else "val"
        item.texts = list(dict.fromkeys(filter(None, item.texts)))
    if source.layout == UNCAPTIONED:
        _label_by_folder(source.items)
    return source


def _from_captions(source: Source, folder: Folder, tables: list[Path], columns: Columns) -> None:
    as_published, files = source.layout != UNCAPTIONED, [] if tables else sidecars.caption_files(folder.others)
    paired = sidecars.pair([item.original for item in source.items], files)
    for item in source.items:
        for name in paired.get(item.original, []):
            try:
                item.texts += map(tidy, read_text(folder.path / name, 1).splitlines())
            except DataError as error:
                item.drop(Reason.BAD_CAPTION, str(error))
    if source.layout == "Oxford-102":
        published.name_flowers(source.items, paired)
    if as_published and not tables:
        return
    used = {name for names in paired.values() for name in names}
    spare = [name for name in files if name not in used and not _NOT_CAPTIONS.search(name)]
    found, certain = (tables, True) if tables else _tables_in(folder, spare)
    certain = certain and len(paired) < len(source.items)
    source.doubts = _from_tables(source, folder, found, columns, certain)
    read = set(found)
    spare = [name for name in spare if folder.path / name not in read]
    if len(source.doubts) < len(found):
        source.layout = source.layout if as_published else "a table"
    elif paired:
        source.layout = "caption files"
    elif spare:
        source.doubts.append(f"{folder.path / spare[0]} is named after no one picture; give a table as --captions")
    if paired:
        source.items += [Item(name).drop(Reason.MISSING, "no one picture has this file's name") for name in spare]


def _tables_in(folder: Folder, spare: list[str]) -> tuple[list[Path], bool]:
    """The tables to read, and whether their names say that they hold captions."""
    stems = {name for picture in map(folded, folder.pictures) for name in (picture, stem(picture))}
    others = [name for name in folder.others if suffix(name) in _TABLES + UNREADABLE]
    others = [name for name in others if folded(name).removesuffix(".json") not in stems]  # one picture's own notes
    readable = [name for name in others if suffix(name) in _TABLES]
    lists = [name for name in spare if stem(posixpath.basename(name)).lower() in ("captions", "metadata")]
    telling = [name for name in readable if _TELLING.search(posixpath.basename(name))] or lists
    return [folder.path / name for name in telling or readable or others], bool(telling)


def _from_tables(source: Source, folder: Folder, tables: list[Path], columns: Columns, certain: bool) -> list[str]:
    """Add the tables' rows to the items, and give the faults of those that turn out not to hold captions."""
    items, faults, captioned_by = {item.original: item for item in source.items}, [], dict[str, Path]()
    for table in tables:
        try:
            rows = read_table(table, columns)
        except DataError as error:
            if certain:
                raise
            faults.append(str(error))
            continue
        if not any(text for row in rows for text in row.texts):
            name = columns.text or "text or caption"
            faults.append(f"{table} has no column {name}, or an empty one; name one with --text-column")
        base = Path(os.path.relpath(table.parent, folder.path)).as_posix()
        found = folder.find((row.original for row in rows), "" if base == "." else base)
        for row in rows:
            matches = found[row.original]
            if len(matches) > 1:
                raise DataError(f"{table}: '{row.original}' may be {matches[0]} or {matches[1]}; write its whole path")
            if not (item := items.get(matches[0]) if matches else None):
                source.items.append(row.drop(Reason.MISSING, f"{table.name} names it, but there is no such picture"))
                continue
            if (
                any(row.texts)
                and (first := captioned_by.setdefault(item.original, table)) != table
                and not set(row.texts) <= set(item.texts)
            ):
                raise DataError(f"{first} and {table} differ on {item.original}: choose one with --captions")
            item.texts += row.texts
            item.tags |= row.tags
            item.number = row.number or item.number
            item.split = row.split or item.split or (table.stem if _SPLIT.search(table.stem.lower()) else "")
    return faults


def _label_by_folder(items: list[Item]) -> None:
    """An imagefolder without metadata has a folder for each class."""
    classes = [posixpath.basename(posixpath.dirname(item.original)) for item in items]
    if len(set(classes)) > 1 and all(name and not _SPLIT.fullmatch(name) for name in classes):
        for item, name in zip(items, classes, strict=True):
            item.tags["label"] = tidy(name.replace("_", " "))
