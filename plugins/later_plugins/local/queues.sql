-- name: head
SELECT outbox, id FROM later_jobs WHERE broker = ? AND outbox IS NOT NULL ORDER BY outbox LIMIT 1;

-- name: next_head
-- The first job of the next queue that has any, so that visiting every queue costs one seek each.
SELECT broker, outbox, id FROM later_jobs WHERE broker > ? AND broker < ? AND outbox IS NOT NULL
ORDER BY broker, outbox LIMIT 1;

-- name: nearest
SELECT id FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT ?;
