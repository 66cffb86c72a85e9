-- name: ids
SELECT id FROM later_runs WHERE id >= :start AND id < :start || char(1114111);

-- name: newest
SELECT CASE WHEN json_valid(record) THEN record END FROM later_runs ORDER BY rowid DESC LIMIT ? OFFSET ?;
