-- A record is JSON: see streams/record.py.
CREATE TABLE later_streams (name TEXT PRIMARY KEY, record TEXT NOT NULL, trim_at INTEGER) WITHOUT ROWID;
CREATE INDEX later_streams_to_trim ON later_streams (trim_at) WHERE trim_at IS NOT NULL;

CREATE TABLE later_stream_schemas (stream TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (stream, name));

CREATE TABLE later_events (
    stream TEXT, position INTEGER, due INTEGER NOT NULL, delayed INTEGER NOT NULL, type TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (stream, position)
) WITHOUT ROWID;

CREATE TABLE later_groups (
    stream TEXT, name TEXT, record TEXT NOT NULL, declared INTEGER, PRIMARY KEY (stream, name)
) WITHOUT ROWID;
CREATE INDEX later_groups_declared ON later_groups (declared) WHERE declared IS NOT NULL;

-- Stretches of offsets that a group has passed and not finished with.
CREATE TABLE later_group_runs (
    stream TEXT, name TEXT, first INTEGER, last INTEGER NOT NULL, deliveries INTEGER NOT NULL, due INTEGER NOT NULL,
    copied INTEGER NOT NULL,
    PRIMARY KEY (stream, name, first)
) WITHOUT ROWID;
CREATE INDEX later_group_runs_due ON later_group_runs (stream, name, due);

-- Dead events, and revived ones, which have no reason. They outlive the log's retention.
CREATE TABLE later_group_copies (
    stream TEXT, name TEXT, position INTEGER, deliveries INTEGER NOT NULL, reason TEXT, json TEXT NOT NULL,
    PRIMARY KEY (stream, name, position)
);
CREATE INDEX later_group_dead ON later_group_copies (stream, name, position) WHERE reason IS NOT NULL;
