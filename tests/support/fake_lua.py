"""Fakeredis parses a script anew at every call, and then collects all garbage. That is most of its time."""

from unittest import mock

from fakeredis.commands_mixins.scripting_mixin import LUA_MODULE


class _Runtime(LUA_MODULE.LuaRuntime):
    def execute(self, code, *args, **kwargs):
        if code == "collectgarbage()":
            return None
        if not isinstance(code, bytes) or args or kwargs:
            return super().execute(code, *args, **kwargs)
        compiled = vars(self).setdefault("compiled", {})
        if code not in compiled:
            compiled[code] = self.compile(code)
        return compiled[code]()


def compiled_once():
    """A patch under which it keeps a script compiled, as Redis does."""
    return mock.patch.object(LUA_MODULE, "LuaRuntime", _Runtime)
