-- name: first_parked
SELECT job, since FROM later_parked WHERE scope = ? ORDER BY since, job LIMIT 1;

-- name: put
INSERT INTO later_room_keys VALUES (:id, :room, :rank, :cause, :until)
ON CONFLICT (id) DO UPDATE SET rank = :rank, cause = :cause, until = :until
WHERE (rank, cause, until) IS NOT (:rank, :cause, :until);

-- name: delete
DELETE FROM later_room_keys WHERE id = ?;
