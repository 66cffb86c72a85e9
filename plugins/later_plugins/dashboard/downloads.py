"""Rows as a file to save, streamed in constant memory."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from werkzeug.wrappers import Response

from ..core.documents import readable_json
from ..core.sanitize import safe

_LINES_PER_CHUNK = 200
# Where a semicolon divides cells, a spreadsheet starts a new one there, even within quotes.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def json_lines(name: str, documents: Iterable[object]) -> Response:
    return _download(f"{name}.jsonl", "application/x-ndjson", (readable_json(one) + "\n" for one in documents))


def spreadsheet(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    lines = map(_csv_line, chain([header], rows))
    return _download(f"{name}.csv", "text/csv", lines)


def _csv_line(row: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, row))
    return line.getvalue()


def _cell(value: object) -> object:
    """An apostrophe makes a spreadsheet take what follows for text."""
    if type(value) in (int, float):
        return value
    return _FORMULA.sub(r"\1'", safe(value if isinstance(value, str) else readable_json(value, ensure_ascii=False)))


def _download(name: str, mimetype: str, lines: Iterator[str]) -> Response:
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[-100:].lstrip(".-")
    chunks = iter(lambda: "".join(islice(lines, _LINES_PER_CHUNK)), "")
    return Response(chunks, mimetype=mimetype, headers={"Content-Disposition": f'attachment; filename="{plain}"'})
