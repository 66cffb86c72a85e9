-- name: load
SELECT record, history, outbox, claimed, sent, failure, value, payload, first, rowid FROM later_jobs WHERE id = ?;

-- name: insert
INSERT INTO later_jobs (route, broker, timer, trash, record, history, outbox, claimed, sent, failure, value, payload, first, id)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: update
UPDATE later_jobs
SET (route, broker, timer, trash, record, history, outbox, claimed, sent, failure, value, payload, first)
  = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
WHERE rowid = ?;

-- name: delete
DELETE FROM later_jobs WHERE id = ?;

-- name: page
SELECT rowid, id FROM later_jobs WHERE rowid > ? ORDER BY rowid LIMIT 200;

-- name: due
SELECT id FROM later_jobs WHERE timer <= ? ORDER BY timer LIMIT ?;

-- name: unconfirmed
SELECT id FROM later_jobs WHERE claimed <= ? ORDER BY claimed LIMIT ?;

-- name: trash
SELECT id FROM later_jobs WHERE trash <= ? ORDER BY trash LIMIT ?;

-- name: next_time
SELECT min(time) FROM (
    SELECT min(timer) AS time FROM later_jobs WHERE timer IS NOT NULL
    UNION ALL
    SELECT min(claimed) FROM later_jobs WHERE claimed IS NOT NULL
);

-- name: outbox
SELECT id FROM later_jobs WHERE broker = ? AND outbox IS NOT NULL ORDER BY outbox LIMIT ?;

-- name: offering
SELECT 1 FROM later_jobs WHERE broker = ? AND outbox IS NOT NULL LIMIT 1;

-- name: confirm
UPDATE later_jobs SET claimed = ? WHERE id = ? AND claimed IS NOT NULL;

-- name: overdue
SELECT id FROM later_jobs WHERE route = ? AND sent <= ? ORDER BY sent LIMIT ?;

-- name: key_holder
SELECT job FROM later_job_keys WHERE key = ?;

-- name: take_key
REPLACE INTO later_job_keys VALUES (?, ?);

-- name: free_key
DELETE FROM later_job_keys WHERE key = ? AND job = ?;

-- name: count_workers
-- A pump that runs alone stands in for the workers of every queue of its broker.
SELECT (SELECT count(*) FROM later_workers WHERE route = ? AND expires > ?)
     + (SELECT count(*) FROM later_workers WHERE route = ? AND expires > ?);

-- name: forget_workers
DELETE FROM later_workers WHERE id = ? OR expires <= ?;

-- name: add_worker
REPLACE INTO later_workers VALUES (?, ?, ?, ?);

-- name: workers
SELECT id, name, json_group_array(route), max(expires) FROM later_workers WHERE expires > ? GROUP BY id;
