"""What a store holds, for checking that finished work leaves nothing behind."""

_PERMANENT_TABLES = ("later_meta", "later_formats", "later_history")
_PERMANENT_KEYS = {"meta", "counts", "alerts", "history"}


def contents(store):
    """The names of the keys, or of the tables with rows, other than the store's id, format and bounded figures."""
    if store.kind == "redis":
        decode = store.client.get_encoder().decode
        names = {decode(key, force=True).removeprefix(store.prefix) for key in store.client.scan_iter(count=1000)}
        return sorted(names - _PERMANENT_KEYS)
    with store.step(write=False) as step:
        tables = step.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'later%'")
        return [name for name in tables if name not in _PERMANENT_TABLES and step.value(f"SELECT count(*) FROM {name}")]
