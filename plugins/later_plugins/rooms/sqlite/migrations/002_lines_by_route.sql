-- Limits are moved from the old table a page at a time, and parked jobs take their places again as they are moved.
ALTER TABLE later_limits RENAME TO later_old_limits;
DELETE FROM later_lanes;
DELETE FROM later_places;
DELETE FROM later_parked;
ALTER TABLE later_places ADD COLUMN misses INTEGER NOT NULL DEFAULT 0;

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
