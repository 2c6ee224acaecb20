"""Caption tables: CSV, JSON Lines, JSON and COCO."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordtone.errors import DataError
from wordtone.pictures import is_picture_name
from wordtone.preparing.captions import read_text, tidy
from wordtone.preparing.columns import Columns, key_of
from wordtone.preparing.delimited import from_csv
from wordtone.preparing.items import TAGS, Item

MAX_MEGABYTES = 256
UNREADABLE = (".parquet", ".xlsx", ".xls", ".ods", ".numbers")
_LABELS = ("label", "species", "class", "classname")

Record = dict[str, Any]


def read_table(path: Path, columns: Columns) -> list[Item]:
    """An item for each row, whose `original` is the name as the table writes it."""
    if path.suffix.lower() in UNREADABLE:
        raise DataError(f"cannot read {path}: save it as CSV or JSON Lines")
    text = read_text(path, MAX_MEGABYTES)
    if not text.strip():
        raise DataError(f"{path} is empty")
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    items = []
    for place, record in _from_json(path, text) if is_json else from_csv(path, text, columns):
        try:
            items.append(_item({key_of(key): value for key, value in record.items()}, columns))
        except (TypeError, AttributeError, KeyError) as error:
            raise DataError(
                f"{path}, {place}: expected a file_name and a text or list of texts; "
                "name other fields with --file-column and --text-column"
            ) from error
    return items


def _item(record: Record, columns: Columns) -> Item:
    name = record[columns.of_file(record) or ""]
    item = Item((str(name) if isinstance(name, int) else name or "").strip())
    for key in columns.of_texts(record):
        texts = record[key] if isinstance(record[key], list) else [record[key]]
        item.texts += [tidy(str(text) if isinstance(text, int) else text) for text in texts if text is not None]
    record["label"] = next((record[key] for key in _LABELS if key in record), None)
    if str(record["label"]).isdecimal():  # which names nothing that a model could learn
        item.number = str(record.pop("label"))
    item.tags = {tag: value for tag in TAGS if isinstance(record.get(tag), str) and (value := tidy(record[tag]))}
    item.split = str(record.get("split") or "")
    return item


def _from_json(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() != ".json" and not text.lstrip().startswith("["):
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if line.strip():
                yield f"line {number}", _parsed(path, line.rstrip(), number)
        return
    whole = _parsed(path, text, 1)
    if isinstance(whole, dict) and "annotations" in whole:
        whole = _from_coco(path, whole)
    elif isinstance(whole, dict) and all(map(is_picture_name, whole)):
        whole = [{"file_name": k} | (v if isinstance(v, dict) else {"text": v}) for k, v in whole.items()]
    for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
        yield f"record {number}", record


def _parsed(path: Path, text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise DataError(f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise DataError(f"{path}, line {line}: the JSON is nested too deeply, or has too long a number") from error


def _from_coco(path: Path, whole: Record) -> list[Record]:
    try:
        records = {_id(image["id"]): {"file_name": image["file_name"], "text": []} for image in whole["images"]}
        if len(records) < len(whole["images"]):
            raise DataError(f"{path}: two of its images have the same id")
        for note in whole["annotations"]:
            key = _id(note["image_id"])
            records.setdefault(key, {"file_name": f"image_id {key}", "text": []})["text"].append(note.get("caption"))
    except (KeyError, TypeError) as error:
        raise DataError(
            f"{path}: expected COCO captions: images with id and file_name, annotations with image_id and caption"
        ) from error
    return list(records.values())


def _id(value: object) -> str:
    return str(value).removesuffix(".0")
