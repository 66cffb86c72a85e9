"""Every Lua file of the project, and those of them that are the body of a script."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FILES = [path for top in ("plugins", "later_celery", "later_rq", "benchmarks") for path in (ROOT / top).rglob("*.lua")]
BODIES = [path for path in FILES if path.parent.name != "lib" and path.stem not in ("prelude", "epilogue")]
