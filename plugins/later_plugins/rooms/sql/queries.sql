-- name: waiting
SELECT substr(lane, instr(lane, char(10)) + 1), sum(jobs)
FROM (SELECT lane, count(*) AS jobs FROM later_lanes GROUP BY lane) GROUP BY 1;

-- name: position
-- A lane stands in a limit's line, or in a group that does.
SELECT line.limit_id,
       (SELECT count(*) FROM later_lanes WHERE lane = :lane AND rank < own.rank),
       (SELECT count(*) FROM later_places WHERE line = place.line AND ticket < place.ticket),
       (SELECT count(*) FROM later_places WHERE line = place.line),
       line.due
FROM later_lanes AS own
JOIN later_places AS place ON place.party = own.lane
LEFT JOIN later_places AS outer_place ON outer_place.party = place.line
JOIN later_lines AS line ON line.route = substr(own.lane, instr(own.lane, char(10)) + 1)
 AND line.limit_id = substr(coalesce(outer_place.line, place.line), 1, instr(coalesce(outer_place.line, place.line), char(10)) - 1)
WHERE own.lane = :lane AND own.job = :id;

-- name: keys
SELECT rank, id FROM later_room_keys
WHERE room = :room AND (rank, id) > (:rank, :id) AND rank <= :until ORDER BY rank, id LIMIT :count;

-- name: count_keys
SELECT count(*) FROM later_room_keys WHERE room = ? AND rank > ? AND rank <= ?;

-- name: count_held
SELECT count(*) FROM later_room_keys WHERE room = ? AND cause = ? AND until > ?;

-- name: held
SELECT id FROM later_room_keys WHERE room = ? AND cause = ? AND until > ? ORDER BY until DESC, id DESC LIMIT ?;

-- name: limits
SELECT id FROM later_limits WHERE id >= :start AND id < :room || ';' ORDER BY id LIMIT :count;
