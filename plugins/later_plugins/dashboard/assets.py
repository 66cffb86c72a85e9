"""The style sheet, the script and the icons. Each has a route of its own, so no path is ever opened on request."""

from __future__ import annotations

import zlib
from pathlib import Path

from werkzeug.wrappers import Response

from .routes import reads
from .visit import Visit

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_paths: dict[str, str] = {}


def asset_path(name: str) -> str:
    """It changes with the file's content, so a browser may keep it."""
    return _paths[name]


def _serve(file: Path) -> None:
    content = file.read_bytes()
    _paths[file.name] = f"/static/{file.name}?v={zlib.crc32(content):08x}"

    @reads(f"/static/{file.name}")
    def asset(_: Visit) -> Response:
        return Response(content, mimetype=_TYPES[file.suffix], headers={"Cache-Control": "private, max-age=86400"})


for _file in sorted(Path(__file__).with_name("static").iterdir()):
    if _file.suffix in _TYPES:
        _serve(_file)
