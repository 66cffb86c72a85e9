-- name: active
SELECT record FROM later_batches WHERE timer <= ? AND json_valid(record) ORDER BY timer DESC, id DESC LIMIT ? OFFSET ?;

-- name: errors
-- With min(), SQLite takes the other columns from that same row.
SELECT count(*), key, error, min(position) FROM (
    SELECT key, error, position FROM later_batch_members WHERE uid = ? AND error IS NOT NULL ORDER BY position LIMIT ?
) WHERE json_valid(error) GROUP BY json_extract(error, '$.type');
