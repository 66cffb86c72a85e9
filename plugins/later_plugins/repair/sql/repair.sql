-- name: job
SELECT id FROM later_jobs WHERE id > ? ORDER BY id LIMIT ?;

-- name: limit
SELECT id FROM later_limits WHERE id > ? ORDER BY id LIMIT ?;

-- name: room
SELECT name FROM later_rooms WHERE name > ? ORDER BY name LIMIT ?;

-- name: batch
SELECT id FROM later_batches WHERE id > ? ORDER BY id LIMIT ?;

-- name: run
SELECT id FROM later_runs WHERE id > ? ORDER BY id LIMIT ?;

-- name: schedule
SELECT id FROM later_schedules WHERE id > ? ORDER BY id LIMIT ?;

-- name: lane_entries
SELECT lane, rank, job FROM later_lanes WHERE (lane, rank) > (?, ?) ORDER BY lane, rank LIMIT ?;

-- name: parked_entries
SELECT scope, place, job FROM later_parked WHERE (scope, place) > (?, ?) ORDER BY scope, place LIMIT ?;

-- name: next_uid
SELECT min(uid) FROM later_batch_members WHERE uid > ?;

-- name: known_uids
SELECT json_extract(record, '$.uid') FROM later_batches WHERE json_valid(record)
UNION ALL SELECT uid FROM later_batch_trash;

-- name: next_run
SELECT min(run) FROM later_run_parts WHERE run > ?;

-- name: in_lane
SELECT job FROM later_lanes WHERE lane = ? AND rank = ?;

-- name: is_parked
SELECT 1 FROM later_parked WHERE scope = ? AND place = ?;

-- name: listed_key
SELECT id FROM later_room_keys WHERE id > ? ORDER BY id LIMIT ?;

-- name: is_listed
SELECT 1 FROM later_room_keys WHERE id = ?;

-- name: indexes
SELECT timer, delete_at, list FROM later_jobs WHERE id = ?;

-- name: job_set
SELECT name FROM (SELECT name FROM later_job_counts UNION ALL SELECT name FROM later_job_index)
WHERE name > ? ORDER BY name LIMIT ?;

-- name: index_entries
SELECT name, position, job FROM later_job_index WHERE (name, position, job) > (?, ?, ?)
ORDER BY name, position, job LIMIT ?;

-- name: has_entry
SELECT 1 FROM later_job_index WHERE name = ? AND position = ? AND job = ?;

-- name: noted_size
SELECT size FROM later_job_counts WHERE name = ?;

-- name: true_size
SELECT count(*) FROM later_job_index WHERE name = ?;

-- name: set_size
REPLACE INTO later_job_counts VALUES (:name, :size);

-- name: delete_size
DELETE FROM later_job_counts WHERE name = :name;

-- name: near
SELECT id FROM later_jobs WHERE timer BETWEEN ? AND ?;

-- name: members
SELECT key, job, child FROM later_batch_members
WHERE uid = ? AND position >= ? AND position < ? AND result IS NULL AND error IS NULL ORDER BY position;

-- name: count_results
SELECT count(*) FROM later_batch_members WHERE uid = ? AND result IS NOT NULL;

-- name: has_error
SELECT 1 FROM later_batch_members WHERE uid = ? AND key = ? AND error IS NOT NULL;

-- name: count_chores
SELECT count(*) FROM later_run_chores WHERE run = ?;

-- name: delete_chores
DELETE FROM later_run_chores WHERE run = ?;

-- name: has_parts
SELECT 1 FROM later_run_parts WHERE run = :id
AND NOT EXISTS (SELECT 1 FROM later_workflow_timers WHERE name = 'run:' || :id AND due <= :now) LIMIT 1;

-- name: read_schedule
SELECT record, stamp, draft IS NOT NULL, due IS NOT NULL FROM later_schedules WHERE id = ?;

-- name: delete_schedule
DELETE FROM later_schedules WHERE id = ? AND stamp = ?;

-- name: first_parked
SELECT job FROM later_parked WHERE scope = ? ORDER BY place LIMIT ?;

-- name: has_members
SELECT 1 FROM later_batch_members WHERE uid = ? LIMIT 1;
