CREATE TABLE later_rooms (
    name    TEXT PRIMARY KEY,
    expires INTEGER,           -- when its first definition lapses
    rescan  TEXT,              -- how far its limits have been woken since it changed
    record  TEXT NOT NULL      -- JSON: rooms/sqlite/records.py
) WITHOUT ROWID;
CREATE INDEX later_rooms_expires ON later_rooms (expires) WHERE expires IS NOT NULL;
CREATE INDEX later_rooms_rescan ON later_rooms (rescan) WHERE rescan IS NOT NULL;

-- One key of one room, `<room>:<key>`, or the cap on a queue's released jobs, `|<route>`.
CREATE TABLE later_limits (
    id     TEXT PRIMARY KEY,
    due    INTEGER,            -- when the first in its line may go
    idle   INTEGER,            -- when it may have nothing left to remember
    record TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX later_limits_due ON later_limits (due) WHERE due IS NOT NULL;
CREATE INDEX later_limits_idle ON later_limits (idle) WHERE idle IS NOT NULL;

CREATE TABLE later_starts (
    limit_id TEXT NOT NULL,
    time     INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    PRIMARY KEY (limit_id, time)
) WITHOUT ROWID;

CREATE TABLE later_lanes (
    lane TEXT NOT NULL,
    rank INTEGER NOT NULL,
    job  TEXT NOT NULL,
    PRIMARY KEY (lane, rank)
) WITHOUT ROWID;

-- The line that each lane and group stands in.
CREATE TABLE later_places (
    party  TEXT PRIMARY KEY,
    line   TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    moves  INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX later_places_line ON later_places (line, ticket);

-- Waiting jobs under each limit and each keyed room, for status().
CREATE TABLE later_parked (
    scope TEXT NOT NULL,
    place INTEGER NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (scope, place)
) WITHOUT ROWID;
