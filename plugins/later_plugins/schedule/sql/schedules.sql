-- name: next_time
SELECT min(due) FROM later_schedules WHERE broker = ? AND due IS NOT NULL;

-- name: due
SELECT id, record, coalesce(length(draft), 0) FROM later_schedules WHERE broker = ? AND due <= ? ORDER BY due LIMIT ?;

-- name: record
SELECT record FROM later_schedules WHERE id = ?;

-- name: stamp
SELECT stamp FROM later_schedules WHERE id = ?;

-- name: draft
SELECT draft FROM later_schedules WHERE id = ?;

-- name: page
SELECT record FROM later_schedules WHERE id > ? AND id < ? ORDER BY id LIMIT ?;

-- name: save
INSERT INTO later_schedules (id, broker, due, stamp, record, draft) VALUES (:id, :broker, :due, :stamp, :record, :draft)
ON CONFLICT (id) DO UPDATE SET due = :due, stamp = :stamp, record = :record, draft = coalesce(:draft, draft);

-- name: delete
DELETE FROM later_schedules WHERE id = ?;

-- name: set_aside
UPDATE later_schedules SET due = NULL WHERE id = ?;

-- name: delete_draft
UPDATE later_schedules SET draft = NULL WHERE id = ?;
