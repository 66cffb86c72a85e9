-- Limits are moved from the old table a page at a time, and parked jobs take their places again as they are moved.
ALTER TABLE later_limits RENAME TO later_old_limits;
ALTER TABLE later_lanes RENAME TO later_old_lanes;
ALTER TABLE later_places RENAME TO later_old_places;
ALTER TABLE later_parked RENAME TO later_old_parked;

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
    moves  INTEGER NOT NULL,
    misses INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX later_places_by_line ON later_places (line, ticket);

-- Waiting jobs under each limit and each keyed room, for status().
CREATE TABLE later_parked (
    scope TEXT NOT NULL,
    place INTEGER NOT NULL,
    since INTEGER NOT NULL,
    job   TEXT NOT NULL,
    PRIMARY KEY (scope, place)
) WITHOUT ROWID;

-- One key of one room, `<room>:<key>`.
CREATE TABLE later_limits (
    id     TEXT PRIMARY KEY,
    idle   INTEGER,            -- when it may have nothing left to remember
    record TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX later_limits_by_idle ON later_limits (idle) WHERE idle IS NOT NULL;

-- The limits that the jobs of a route wait for, and when the first of them may go.
CREATE TABLE later_lines (
    route    TEXT NOT NULL,
    limit_id TEXT NOT NULL,
    due      INTEGER NOT NULL,
    PRIMARY KEY (route, limit_id)
) WITHOUT ROWID;
CREATE INDEX later_lines_by_due ON later_lines (route, due, limit_id);

-- The keys that wait, run, are held or have an override. See rooms/engine/key_index.py.
CREATE TABLE later_room_keys (
    id    TEXT PRIMARY KEY,
    room  TEXT NOT NULL,
    rank  INTEGER NOT NULL,
    cause TEXT,
    until INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX later_room_keys_by_rank ON later_room_keys (room, rank);
CREATE INDEX later_room_keys_by_cause ON later_room_keys (room, cause, until) WHERE cause IS NOT NULL;

CREATE INDEX later_parked_by_since ON later_parked (scope, since, job);
