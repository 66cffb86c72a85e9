-- name: load
SELECT record, history, rank, taken, failure, value, payload, first, rowid FROM later_jobs WHERE id = ?;

-- name: insert
-- It takes the place of an unreadable record.
REPLACE INTO later_jobs (route, timer, delete_at, list, record, history, rank, taken, failure, value, payload, first, id)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: update
UPDATE later_jobs
SET (route, timer, delete_at, list, record, history, rank, taken, failure, value, payload, first)
  = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
WHERE rowid = ?;

-- name: delete
DELETE FROM later_jobs WHERE id = ?;

-- name: unindex
UPDATE later_jobs SET timer = NULL, delete_at = NULL, list = NULL, taken = NULL WHERE id = ?;

-- name: load_apart
SELECT text FROM later_job_payloads WHERE job = ? AND name = ?;

-- name: save_apart
REPLACE INTO later_job_payloads VALUES (?, ?, ?);

-- name: delete_apart
DELETE FROM later_job_payloads WHERE job = ?;

-- name: page
SELECT rowid, id FROM later_jobs WHERE rowid > ? ORDER BY rowid LIMIT 200;

-- name: due
SELECT id FROM later_jobs WHERE timer <= ? ORDER BY timer LIMIT ?;

-- name: expired
SELECT id FROM later_jobs WHERE delete_at <= ? ORDER BY delete_at LIMIT ?;

-- name: next_time
SELECT min(timer) FROM later_jobs WHERE timer IS NOT NULL;

-- name: listed
SELECT id, rank FROM later_jobs WHERE list = ? AND rank >= ? ORDER BY rank, id LIMIT ?;

-- name: next_list
-- The next list that has any job, so that visiting them all costs one seek each.
SELECT list FROM later_jobs WHERE list > ? AND list < ? ORDER BY list LIMIT 1;

-- name: taken
SELECT id FROM later_jobs WHERE taken = ?;

-- name: note_progress
REPLACE INTO later_progress VALUES (?, ?, ?, ?);

-- name: progress
SELECT published, moved FROM later_progress WHERE route = ? AND priority = ?;

-- name: tidy_progress
DELETE FROM later_progress
WHERE NOT EXISTS (SELECT 1 FROM later_jobs WHERE list = 'published:' || later_progress.route);

-- name: add_entry
INSERT OR IGNORE INTO later_job_index VALUES (?, ?, ?);

-- name: remove_entry
DELETE FROM later_job_index WHERE name = ? AND position = ? AND job = ?;

-- name: count
-- A series is its count, a space and its sum. A cast reads as far as the number goes.
UPDATE later_meta
SET value = (CAST(value AS INTEGER) + 1) || ' ' || (CAST(substr(value, instr(value, ' ')) AS INTEGER) + ?) WHERE name = ?;

-- name: key_holder
SELECT job FROM later_job_keys WHERE key = ?;

-- name: take_key
REPLACE INTO later_job_keys VALUES (?, ?);

-- name: free_key
DELETE FROM later_job_keys WHERE key = ? AND job = ?;

-- name: count_workers
SELECT (SELECT count(*) FROM later_workers WHERE route = ? AND expires > ?)
     + (SELECT count(*) FROM later_workers WHERE route = ? AND expires > ?);

-- name: forget_workers
DELETE FROM later_workers WHERE id = ? OR expires <= ?;

-- name: add_worker
REPLACE INTO later_workers VALUES (?, ?, ?, ?, ?);

-- name: workers
SELECT id, name, json_group_array(route), max(expires), tasks FROM later_workers WHERE expires > ? GROUP BY id;
