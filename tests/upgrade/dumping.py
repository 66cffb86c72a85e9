"""A whole Redis database as JSON, and a whole SQLite file as SQL."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import redis

DUMPS = Path(__file__).parent / "dumps"
PROGRAMS = Path(__file__).parent / "programs"


def keys_of(url):
    """Each key's type and contents. Latin-1 carries any bytes."""
    with redis.Redis.from_url(url, decode_responses=True, encoding="latin-1") as client:
        readers = {
            "string": client.get,
            "hash": client.hgetall,
            "set": lambda key: sorted(client.smembers(key)),
            "list": lambda key: client.lrange(key, 0, -1),
            "zset": lambda key: {member: repr(score) for member, score in client.zrange(key, 0, -1, withscores=True)},
            "stream": client.xrange,
        }
        return {key: [kind := client.type(key), readers[kind](key)] for key in sorted(client.keys())}


def text_of(target):
    if isinstance(target, Path):
        with closing(sqlite3.connect(target)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    lines = (f"{json.dumps(key)}: {json.dumps(value, sort_keys=True)}" for key, value in keys_of(target).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def file_of(name, target):
    return DUMPS / f"{name}.{'sql' if isinstance(target, Path) else 'json'}"


def restore(name, target):
    """``target`` is the path of a new file, or the URL of an empty database."""
    text = file_of(name, target).read_text("utf-8")
    if isinstance(target, Path):
        with closing(sqlite3.connect(target)) as connection:
            connection.executescript(text)
        return target
    with redis.Redis.from_url(target, encoding="latin-1") as client, client.pipeline(transaction=False) as pipeline:
        for key, (kind, value) in json.loads(text).items():
            if kind == "hash":
                pipeline.hset(key, mapping=value)
            elif kind == "zset":
                pipeline.zadd(key, value)
            elif kind == "stream":
                for entry_id, fields in value:
                    pipeline.xadd(key, fields, entry_id)
            else:
                command = {"string": "SET", "set": "SADD", "list": "RPUSH"}[kind]
                pipeline.execute_command(command, key, *([value] if kind == "string" else value))
        pipeline.execute()
    return target
