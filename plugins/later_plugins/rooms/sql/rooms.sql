-- name: load_room
SELECT record FROM later_rooms WHERE name = ?;

-- name: save_room
-- A step that ends one job and starts the next leaves the room as it was, and then writes none of its pages.
INSERT INTO later_rooms VALUES (?, ?, ?, ?)
ON CONFLICT (name) DO UPDATE SET (expires, rescan, record) = (excluded.expires, excluded.rescan, excluded.record)
WHERE (expires, rescan, record) IS NOT (excluded.expires, excluded.rescan, excluded.record);

-- name: delete_room
DELETE FROM later_rooms WHERE name = ?;

-- name: rooms
SELECT record FROM later_rooms;

-- name: expired_rooms
SELECT name FROM later_rooms WHERE expires <= ? LIMIT ?;

-- name: rescanning_room
SELECT name FROM later_rooms WHERE rescan IS NOT NULL ORDER BY rescan, name LIMIT 1;

-- name: limits_under
-- Ids that begin with :prefix, after :after. No escaped name holds U+10FFFF.
SELECT id FROM later_limits WHERE id >= :prefix AND id > :after AND id < :prefix || char(1114111) ORDER BY id LIMIT :count;

-- name: load_limit
SELECT record FROM later_limits WHERE id = ?;

-- name: save_limit
INSERT INTO later_limits VALUES (:id, :idle, :record) ON CONFLICT (id) DO UPDATE SET idle = :idle, record = :record;

-- name: delete_limit
DELETE FROM later_limits WHERE id = ?;

-- name: first_due
SELECT limit_id, due FROM later_lines WHERE route = ? ORDER BY due, limit_id LIMIT 1;

-- name: due
SELECT due FROM later_lines WHERE route = ? AND limit_id = ?;

-- name: set_due
INSERT INTO later_lines VALUES (:route, :limit, :due)
ON CONFLICT (route, limit_id) DO UPDATE SET due = :due WHERE :due < due OR NOT :only_earlier;

-- name: delete_due
DELETE FROM later_lines WHERE route = ? AND limit_id = ?;

-- name: next_route
SELECT route FROM later_lines WHERE route > ? ORDER BY route LIMIT 1;

-- name: idle_limits
SELECT id FROM later_limits WHERE idle <= ? ORDER BY idle LIMIT ?;

-- name: starts_after
SELECT time, amount FROM later_starts WHERE limit_id = ? AND time > ? ORDER BY time;

-- name: log_summary
SELECT coalesce(sum(amount), 0), count(*), min(time), max(time) FROM later_starts WHERE limit_id = ?;

-- name: trim_starts
DELETE FROM later_starts WHERE limit_id = ? AND time <= ?;

-- name: add_start
INSERT INTO later_starts VALUES (?, ?, ?);

-- name: change_start
UPDATE later_starts SET time = :new_time, amount = amount + :change WHERE limit_id = :id AND time = :time;

-- name: join_lane
REPLACE INTO later_lanes VALUES (?, ?, ?);

-- name: leave_lane
DELETE FROM later_lanes WHERE lane = ? AND rank = ?;

-- name: head
SELECT job, rank FROM later_lanes WHERE lane = ? ORDER BY rank LIMIT 1;

-- name: first_in_lane
SELECT job FROM later_lanes WHERE lane = ? ORDER BY rank LIMIT ?;

-- name: load_place
SELECT line, ticket, moves, misses FROM later_places WHERE party = ?;

-- name: save_place
REPLACE INTO later_places VALUES (?, ?, ?, ?, ?);

-- name: delete_place
DELETE FROM later_places WHERE party = ?;

-- name: line
SELECT party, ticket FROM later_places WHERE line = ? ORDER BY ticket LIMIT 1;

-- name: park
INSERT OR IGNORE INTO later_parked VALUES (?, ?, ?, ?);

-- name: unpark
DELETE FROM later_parked WHERE scope = ? AND place = ?;

-- name: parked
SELECT count(*), min(since) FROM later_parked WHERE scope = ?;
