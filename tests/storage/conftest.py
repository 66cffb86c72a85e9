from uuid import uuid4

import pytest

from later_plugins.storage.scripts import Script


@pytest.fixture
def lua(tmp_path):
    def make(body):
        path = tmp_path / f"{uuid4().hex}.lua"
        path.write_text(body + "\n")
        return Script(path)

    return make


@pytest.fixture
def write(lua):
    """Counts its runs. It deletes something first, after which Redis itself would let it write past maxmemory."""
    return lua("call('DEL', prefix .. 'old')\nreturn call('INCR', prefix .. 'count')")
