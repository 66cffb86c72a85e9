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
