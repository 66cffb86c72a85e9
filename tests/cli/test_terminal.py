import os
import pty
import select
import subprocess
import sys

from later_plugins import WaitingRoom, configure
from later_plugins.storage.current import current_store
from tests.support.waiting import wait_until


def test_top_redraws_on_a_terminal_and_leaves_on_q(tmp_path):
    configure(store=tmp_path / "later.sqlite3")
    current_store().identify()
    ours, theirs = pty.openpty()
    argv = [sys.executable, "-m", "later_plugins.cli", "top", "--db", tmp_path / "later.sqlite3", "--interval", "50ms"]
    seen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65_536))
        return text in seen

    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as top:
        try:
            wait_until(lambda: shows(b"No waiting rooms"), 60, "the first frame")
            WaitingRoom("github", times=1, period=1).pause()
            wait_until(lambda: shows(b"github"), 60, "a later frame")
            os.write(ours, b"xq")  # another key may come with it
            wait_until(lambda: shows(b"\x1b[?1049l"), 60, "the screen to be given back")
            assert top.wait(60) == 0
        finally:
            top.kill()
            os.close(ours)
            os.close(theirs)
