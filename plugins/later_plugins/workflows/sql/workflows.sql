-- name: load
SELECT record FROM later_runs WHERE id = ?;

-- name: save
INSERT INTO later_runs VALUES (:id, :record) ON CONFLICT (id) DO UPDATE SET record = :record;

-- name: delete
DELETE FROM later_runs WHERE id = ?;

-- name: page
SELECT rowid, id FROM later_runs WHERE rowid > ? ORDER BY rowid LIMIT 200;

-- name: part
SELECT value FROM later_run_parts WHERE run = ? AND name = ?;

-- name: set_part
INSERT INTO later_run_parts VALUES (?, ?, ?) ON CONFLICT (run, name) DO UPDATE SET value = excluded.value;

-- name: delete_part
DELETE FROM later_run_parts WHERE run = ? AND name = ?;

-- name: part_sizes
SELECT rowid, length(value) FROM later_run_parts WHERE run = ?;

-- name: delete_part_row
DELETE FROM later_run_parts WHERE rowid = ?;

-- name: add_chore
INSERT INTO later_run_chores VALUES (?, ?, ?);

-- name: next_chore
SELECT rowid, chore, place FROM later_run_chores WHERE run = ? ORDER BY rowid LIMIT 1;

-- name: delete_chore
DELETE FROM later_run_chores WHERE rowid = ?;

-- name: set_timer
REPLACE INTO later_workflow_timers VALUES (?, ?);

-- name: delete_timer
DELETE FROM later_workflow_timers WHERE name = ?;

-- name: due
SELECT name FROM later_workflow_timers WHERE due <= ? ORDER BY due LIMIT ?;

-- name: next_time
SELECT min(due) FROM later_workflow_timers;

-- name: entry
SELECT value FROM later_journals WHERE key = ? AND name = ?;

-- name: add_entry
INSERT OR IGNORE INTO later_journals VALUES (?, ?, ?);

-- name: describe_journal
REPLACE INTO later_journals VALUES (?, '', ?);

-- name: entry_sizes
SELECT rowid, length(value) FROM later_journals WHERE key = ?;

-- name: delete_entry
DELETE FROM later_journals WHERE rowid = ?;
