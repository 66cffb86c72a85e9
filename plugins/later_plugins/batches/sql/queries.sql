-- name: active
SELECT record FROM later_batches WHERE json_valid(record) ORDER BY timer DESC LIMIT ?;
