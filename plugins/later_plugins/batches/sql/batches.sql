-- name: load
SELECT record FROM later_batches WHERE id = ?;

-- name: save
REPLACE INTO later_batches VALUES (?, ?, ?);

-- name: delete
DELETE FROM later_batches WHERE id = ?;

-- name: page
SELECT id FROM later_batches WHERE id > ? ORDER BY id LIMIT 200;

-- name: due
SELECT id FROM later_batches WHERE timer <= ? ORDER BY timer LIMIT ?;

-- name: next_time
SELECT min(timer) FROM later_batches;

-- name: set_callback
REPLACE INTO later_batch_callbacks VALUES (?, ?, ?);

-- name: callback
SELECT draft FROM later_batch_callbacks WHERE uid = ? AND name = ?;

-- name: delete_callbacks
DELETE FROM later_batch_callbacks WHERE uid = ?;

-- name: add_member
INSERT INTO later_batch_members (uid, position, key, job, child) VALUES (?, ?, ?, ?, ?);

-- name: member
SELECT coalesce(job, child) FROM later_batch_members WHERE uid = ? AND key = ?;

-- name: child
SELECT child FROM later_batch_members WHERE uid = ? AND key = ?;

-- name: members
SELECT key, job, child FROM later_batch_members WHERE uid = ? AND position >= ? AND position < ? ORDER BY position;

-- name: rerun
SELECT rerun FROM later_batch_members WHERE uid = ? AND key = ?;

-- name: end_member
UPDATE later_batch_members SET result = ?, error = ?, rerun = ? WHERE uid = ? AND key = ?;

-- name: forget_error
UPDATE later_batch_members SET error = NULL, rerun = NULL WHERE uid = ? AND key = ? AND error IS NOT NULL;

-- name: has_reruns
SELECT 1 FROM later_batch_members WHERE uid = ? AND rerun IS NOT NULL LIMIT 1;

-- name: results
-- The stored JSON is joined as text, to be decoded in one call.
SELECT group_concat(pair, ',') FROM (
    SELECT json_quote(key) || ':' || CASE :part WHEN 'results' THEN result ELSE error END AS pair
    FROM later_batch_members WHERE uid = :uid AND position >= :start AND position < :stop ORDER BY position LIMIT -1
);

-- name: discard
REPLACE INTO later_batch_trash VALUES (?);

-- name: trash
SELECT uid FROM later_batch_trash LIMIT 1;

-- name: member_sizes
SELECT rowid, length(coalesce(rerun, error, result, '')) FROM later_batch_members WHERE uid = ?;

-- name: delete_member
DELETE FROM later_batch_members WHERE rowid = ?;

-- name: empty_trash
DELETE FROM later_batch_trash WHERE uid = ?;
