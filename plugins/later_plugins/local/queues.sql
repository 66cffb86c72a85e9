-- name: heads
SELECT outbox, id FROM later_jobs WHERE broker = ? AND outbox IS NOT NULL ORDER BY outbox LIMIT ?;

-- name: next_route
-- The next queue that has any job, so that visiting every queue costs one seek each.
SELECT broker FROM later_jobs WHERE broker > ? AND broker < ? AND outbox IS NOT NULL ORDER BY broker LIMIT 1;

-- name: nearest
SELECT id FROM later_jobs WHERE timer IS NOT NULL ORDER BY timer LIMIT ?;

-- name: newest
SELECT id FROM later_jobs WHERE timer BETWEEN ? AND ? ORDER BY timer DESC LIMIT ?;
