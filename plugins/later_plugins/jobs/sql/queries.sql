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
SELECT id, record FROM (SELECT id, record, timer FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT ?)
WHERE json_valid(record) AND json_extract(record, '$.state') = 'scheduled' ORDER BY timer LIMIT ?;

-- name: unpublished
SELECT substr(list, length('unpublished:') + 1), count(*) FROM later_jobs WHERE list >= 'unpublished:' GROUP BY list;

-- name: unstarted
SELECT route, count(*) FROM later_jobs WHERE list < 'unpublished:' GROUP BY route;
