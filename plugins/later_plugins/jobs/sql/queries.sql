-- name: sizes
-- Those whose names begin with a state and a colon.
SELECT name, size FROM later_job_counts WHERE name > :state || ':' AND name < :state || ';' ORDER BY name;

-- name: size
SELECT size FROM later_job_counts WHERE name = ?;

-- name: positions
SELECT position FROM later_job_index WHERE name = ? AND position >= ? AND position < ? ORDER BY position DESC LIMIT ?;

-- name: between
SELECT position, id, record, history, failure FROM later_job_index CROSS JOIN later_jobs ON id = job
WHERE name = ? AND position >= ? AND position < ? AND (delete_at IS NULL OR delete_at > ?);

-- name: expired
SELECT id, record FROM later_jobs WHERE delete_at <= ? ORDER BY delete_at LIMIT ? OFFSET ?;

-- name: overdue
SELECT (SELECT count(*) FROM later_jobs WHERE delete_at <= ?), count(*), min(timer) FROM later_jobs WHERE timer <= ?;

-- name: payload
SELECT CASE typeof(payload) WHEN 'blob' THEN (SELECT text FROM later_job_payloads WHERE job = id AND name = 'payload')
       ELSE payload END
FROM later_jobs WHERE id = ? AND (delete_at IS NULL OR delete_at > ?);

-- name: upcoming
-- Leases stand among the timers too.
SELECT id, record FROM (SELECT id, record, timer FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT ?)
WHERE json_valid(record) AND json_extract(record, '$.state') = 'scheduled' ORDER BY timer LIMIT ?;

-- name: unpublished
SELECT count(*) FROM later_jobs WHERE list = 'unpublished:' || ?;
