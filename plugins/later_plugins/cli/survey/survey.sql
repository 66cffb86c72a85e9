-- name: matching
-- The start of the three queries that follow it.
SELECT rowid FROM later_jobs
WHERE (trash IS NULL OR trash > :now)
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
SELECT record, history, failure FROM later_jobs WHERE rowid = ?;

-- name: totals
SELECT (SELECT count(*) FROM later_jobs),
       (SELECT count(*) FROM later_jobs WHERE trash <= :now),
       (SELECT count(*) FROM later_jobs WHERE trash > :now),
       count(*), min(timer)
FROM later_jobs WHERE timer <= :due_by;

-- name: upcoming
-- Leases stand among the timers too.
SELECT record FROM (SELECT record, timer FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT 1000)
WHERE json_extract(record, '$.state') = 'scheduled' ORDER BY timer LIMIT ?;

-- name: batches
SELECT record FROM later_batches ORDER BY timer DESC LIMIT ?;

-- name: parked
SELECT substr(lane, instr(lane, char(10)) + 1), sum(jobs)
FROM (SELECT lane, count(*) AS jobs FROM later_lanes GROUP BY lane) GROUP BY 1;

-- name: unpublished
SELECT broker, count(*) FROM later_jobs WHERE outbox IS NOT NULL GROUP BY broker;

-- name: unstarted
SELECT route, count(*) FROM later_jobs WHERE sent IS NOT NULL GROUP BY route;

-- name: standing
-- A lane stands in a limit's line, or in a group that does.
SELECT coalesce(outer_place.line, place.line),
       (SELECT count(*) FROM later_lanes WHERE lane = :lane AND rank < own.rank),
       (SELECT count(*) FROM later_places WHERE line = place.line AND ticket < place.ticket),
       (SELECT count(*) FROM later_places WHERE line = place.line),
       (SELECT due FROM later_limits WHERE id = coalesce(outer_place.line, place.line))
FROM later_lanes AS own
JOIN later_places AS place ON place.party = own.lane
LEFT JOIN later_places AS outer_place ON outer_place.party = place.line
WHERE own.lane = :lane AND own.job = :id;
