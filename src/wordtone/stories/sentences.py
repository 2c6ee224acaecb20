"""Sentences as SigLIP rows, kept in the index by their digest, so that a story that is run again is not read again."""

import hashlib
import sqlite3
from collections.abc import Sequence

import numpy as np

from wordtone.models import siglip

MOST_KEPT = 20_000


def remembered(connection: sqlite3.Connection, texts: Sequence[str]) -> siglip.Rows:
    keys = [hashlib.sha256(text.encode()).digest() for text in texts]
    query = "SELECT digest, row FROM sentences WHERE digest = ?"
    rows = dict(found for key in keys for found in connection.execute(query, (key,)))
    if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}:
        read = zip(new, siglip.siglip().texts(list(new.values())), strict=True)
        rows |= {key: row.astype("<f2").tobytes() for key, row in read}
        with connection:
            connection.executemany("REPLACE INTO sentences VALUES (?, ?)", [(key, rows[key]) for key in new])
            connection.execute(
                "DELETE FROM sentences WHERE rowid <= (SELECT max(rowid) FROM sentences) - ?", (MOST_KEPT,)
            )
    return np.frombuffer(b"".join(map(rows.__getitem__, keys)), "<f2").reshape(-1, siglip.WIDTH).astype(np.float32)
