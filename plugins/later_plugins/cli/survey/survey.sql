-- name: matching
-- The start of the three queries that follow it.
SELECT rowid FROM later_jobs
WHERE (delete_at IS NULL OR delete_at > :now)
  AND CASE WHEN json_valid(record) THEN json_extract(record, '$.route') IS NOT NULL END
  AND (:states = '[]' OR json_extract(record, '$.state') IN (SELECT value FROM json_each(:states)))
  AND (:queue IS NULL OR substr(route, instr(route, '|') + 1) = :queue)
  AND (:tag IS NULL OR :tag IN (SELECT value FROM json_each(record, '$.tags')))
  AND (:task IS NULL OR substr('.' || json_extract(record, '$.task'), -length(:task) - 1) = '.' || :task)

-- name: after
AND rowid > :after ORDER BY rowid LIMIT :count;

-- name: by_created
ORDER BY rowid DESC LIMIT :count;

-- name: by_changed
ORDER BY json_extract('[' || replace(rtrim(history, char(10)), char(10), ',') || ']', '$[#-1][0]') DESC, rowid DESC
LIMIT :count;

-- name: read
SELECT id, record, history, failure FROM later_jobs WHERE rowid = ?;

-- name: totals
SELECT (SELECT count(*) FROM later_jobs),
       (SELECT count(*) FROM later_jobs WHERE delete_at <= :now),
       (SELECT count(*) FROM later_jobs WHERE delete_at > :now),
       count(*), min(timer)
FROM later_jobs WHERE timer <= :due_by;

-- name: upcoming
-- Leases stand among the timers too.
SELECT id, record FROM (SELECT id, record, timer FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT 1000)
WHERE json_valid(record) AND json_extract(record, '$.state') = 'scheduled' ORDER BY timer LIMIT ?;

-- name: batches
SELECT record FROM later_batches WHERE json_valid(record) ORDER BY timer DESC LIMIT ?;

-- name: parked
SELECT substr(lane, instr(lane, char(10)) + 1), sum(jobs)
FROM (SELECT lane, count(*) AS jobs FROM later_lanes GROUP BY lane) GROUP BY 1;

-- name: unpublished
SELECT substr(list, length('unpublished:') + 1), count(*) FROM later_jobs WHERE list >= 'unpublished:' GROUP BY list;

-- name: unstarted
SELECT route, count(*) FROM later_jobs WHERE list < 'unpublished:' GROUP BY route;

-- name: standing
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
