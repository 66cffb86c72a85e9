-- name: load
SELECT record, history, outbox, claimed, sent, failure, value, payload, first FROM later_jobs WHERE id = ?;

-- name: save
INSERT INTO later_jobs (id, route, broker, timer, trash, record, history, outbox, claimed, sent, failure, value, payload, first)
VALUES (:id, :route, :broker, :timer, :trash, :record, :history, :outbox, :claimed, :sent, :failure, :value, :payload, :first)
ON CONFLICT (id) DO UPDATE SET
    route = :route, broker = :broker, timer = :timer, trash = :trash, record = :record, history = :history,
    outbox = :outbox, claimed = :claimed, sent = :sent, failure = :failure, value = :value, payload = :payload,
    first = :first;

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
SELECT count(*) FROM later_workers WHERE route IN (:route, :broker || '|') AND expires > :now;

-- name: forget_workers
DELETE FROM later_workers WHERE id = ? OR expires <= ?;

-- name: add_worker
REPLACE INTO later_workers VALUES (?, ?, ?, ?);

-- name: workers
SELECT id, name, json_group_array(route), max(expires) FROM later_workers WHERE expires > ? GROUP BY id;
