"""Has commit 45fea93 write the stores in ``dumps/``.

git worktree add ../old 45fea93 && python -m tests.upgrade.make_dumps ../old
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import celery

from tests.support.servers import RedisServer
from tests.upgrade.dumping import PROGRAMS, file_of, text_of

STORES = {
    "engine": ("redis", "sqlite"),
    "renamed": ("redis", "sqlite"),
    "late": ("redis",),
    "celery": ("redis", "sqlite"),
    "rq": ("redis",),
    "plain": ("redis", "sqlite"),
}


def anonymous(text, old):
    """Tracebacks name this machine's folders, and messages its host."""
    for folder in (PROGRAMS, old, Path(celery.__file__).parent.parent, Path(os.__file__).parent):
        text = re.sub(r"\\*/".join(map(re.escape, str(folder).split("/"))), "...", text)
    return re.sub(rf"\b{re.escape(socket.gethostname())}\b", "shop", text)


def main(old):
    with RedisServer() as server:
        for name, kinds in STORES.items():
            for kind in kinds:
                with tempfile.TemporaryDirectory() as folder:
                    target = server.fresh_url() if kind == "redis" else Path(folder, "later.sqlite3")
                    env = {
                        "PYTHONPATH": os.pathsep.join(map(str, [old / "plugins", old, PROGRAMS])),
                        "SHOP_URL": target if kind == "redis" else f"later+sqlite:///{target}",
                        "SHOP_IN_THE_PAST": "1",
                    }
                    program = "engine" if name in ("renamed", "late") else name
                    command = [sys.executable, "-B", "-m", f"write_{program}", name]
                    subprocess.run(command, env=os.environ | env, cwd=folder, check=True)
                    file_of(name, target).write_text(anonymous(text_of(target), old), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
