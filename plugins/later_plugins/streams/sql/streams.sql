-- name: stream
SELECT record FROM later_streams WHERE name = ?
-- name: add_stream
INSERT INTO later_streams (record, name) VALUES (?, ?)
-- name: save_stream
UPDATE later_streams SET record = ? WHERE name = ?
-- name: set_trim_at
UPDATE later_streams SET trim_at = ? WHERE name = ?
-- name: names
SELECT name FROM later_streams WHERE name > ? ORDER BY name LIMIT 200
-- name: to_trim
SELECT name FROM later_streams WHERE trim_at <= ? ORDER BY trim_at LIMIT ?
-- name: next_trim
SELECT min(trim_at) FROM later_streams WHERE trim_at IS NOT NULL

-- name: schemas
SELECT name, json FROM later_stream_schemas WHERE stream = ?
-- name: set_schema
REPLACE INTO later_stream_schemas VALUES (?, ?, ?)
-- name: drop_schema
DELETE FROM later_stream_schemas WHERE stream = ? AND name = ?

-- name: append
INSERT INTO later_events VALUES (?, ?, ?, ?, ?, ?)
-- name: events
SELECT json FROM later_events WHERE stream = ? AND position >= ? ORDER BY position LIMIT ?
-- name: entries
SELECT type, due * delayed, json FROM later_events WHERE stream = ? AND position >= ? ORDER BY position LIMIT ?
-- name: dues
SELECT due FROM later_events WHERE stream = ? AND position >= ? ORDER BY position LIMIT ?
-- name: trim
DELETE FROM later_events WHERE stream = ? AND position < ?

-- name: group
SELECT record FROM later_groups WHERE stream = ? AND name = ?
-- name: groups
SELECT name, record, (SELECT min(first) FROM later_group_runs AS runs WHERE runs.stream = own.stream AND runs.name = own.name)
FROM later_groups AS own WHERE stream = ?
-- name: save_group
REPLACE INTO later_groups VALUES (?, ?, ?, ?)
-- name: stale
SELECT stream || ' ' || name FROM later_groups WHERE declared <= ? ORDER BY declared LIMIT ?
-- name: drop_group
DELETE FROM later_groups WHERE stream = ? AND name = ?
-- name: drop_spans
DELETE FROM later_group_runs WHERE stream = ? AND name = ?
-- name: drop_copies
DELETE FROM later_group_copies WHERE stream = ? AND name = ?

-- name: add_span
INSERT INTO later_group_runs VALUES (?, ?, ?, ?, ?, ?, ?)
-- name: drop_span
DELETE FROM later_group_runs WHERE stream = ? AND name = ? AND first = ?
-- name: spans_down_from
SELECT first, last, deliveries, due, copied FROM later_group_runs
WHERE stream = ? AND name = ? AND first <= ? ORDER BY first DESC LIMIT ?
-- name: first_due
SELECT first, last, deliveries, due, copied FROM later_group_runs
WHERE stream = ? AND name = ? AND due <= ? ORDER BY due, first LIMIT 1
-- name: next_due
SELECT min(due) FROM later_group_runs WHERE stream = ? AND name = ?

-- name: mark_dead
REPLACE INTO later_group_copies VALUES (?, ?, ?, ?, ?, ?)
-- name: copy
SELECT json FROM later_group_copies WHERE stream = ? AND name = ? AND position = ?
-- name: drop_copy
DELETE FROM later_group_copies WHERE stream = ? AND name = ? AND position = ?
-- name: dead
SELECT position, deliveries, reason, json FROM later_group_copies
WHERE stream = ? AND name = ? AND position >= ? AND reason IS NOT NULL ORDER BY position LIMIT ?
-- name: count_dead
SELECT count(*) FROM later_group_copies WHERE stream = ? AND name = ? AND reason IS NOT NULL
-- name: revive
UPDATE later_group_copies SET reason = NULL WHERE stream = ? AND name = ? AND position = ? AND reason IS NOT NULL
-- name: drop_dead_from
DELETE FROM later_group_copies WHERE stream = ? AND name = ? AND position >= ? AND reason IS NOT NULL
