-- name: position
-- A lane stands in a limit's line, or in a group that does.
SELECT line.limit_id,
       (SELECT count(*) FROM (SELECT 1 FROM later_lanes WHERE lane = :lane AND rank < own.rank LIMIT :most)),
       (SELECT count(*) FROM (SELECT 1 FROM later_places WHERE line = place.line AND ticket < place.ticket LIMIT :most)),
       (SELECT count(*) FROM (SELECT 1 FROM later_places WHERE line = place.line LIMIT :most)),
       line.due
FROM later_lanes AS own
JOIN later_places AS place ON place.party = own.lane
LEFT JOIN later_places AS outer_place ON outer_place.party = place.line
JOIN later_lines AS line ON line.route = substr(own.lane, instr(own.lane, char(10)) + 1)
 AND line.limit_id = substr(coalesce(outer_place.line, place.line), 1, instr(coalesce(outer_place.line, place.line), char(10)) - 1)
WHERE own.lane = :lane AND own.job = :id;

-- name: waiting_kinds
SELECT substr(name, 9), size FROM later_job_counts WHERE name > 'waiting:' AND name < 'waiting;';

-- name: keys
SELECT rank, id FROM later_room_keys
WHERE room = :room AND (rank, id) > (:rank, :id) AND rank <= :until ORDER BY rank, id LIMIT :count;

-- name: count_keys
SELECT count(*) FROM (SELECT 1 FROM later_room_keys WHERE room = ? AND rank > ? AND rank <= ? LIMIT ?);

-- name: count_held
SELECT count(*) FROM (SELECT 1 FROM later_room_keys WHERE room = ? AND cause = ? AND until > ? LIMIT ?);

-- name: held
SELECT id FROM later_room_keys WHERE room = ? AND cause = ? AND until > ? ORDER BY until DESC, id DESC LIMIT ?;

-- name: limits
SELECT id FROM later_limits WHERE id >= :start AND id < :room || ';' ORDER BY id LIMIT :count;
