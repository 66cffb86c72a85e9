-- name: live_worker
SELECT name FROM later_workers WHERE expires > ? LIMIT 1;

-- name: running_job
-- A worker that is shutting down has left later_workers, and shows only in the leases of its last jobs.
SELECT id FROM (SELECT id, route, record FROM later_jobs WHERE timer > ? ORDER BY timer LIMIT ?)
WHERE json_extract(record, '$.state') = 'running' AND route != 'here|' LIMIT 1;

-- name: old_limits
SELECT id, record FROM later_old_limits LIMIT ?;

-- name: delete_old_limit
DELETE FROM later_old_limits WHERE id = ?;

-- name: file_inbox
-- As format 1 did. Its senders kept the inbox to a few hundred small jobs.
INSERT OR IGNORE INTO later_old_jobs (id, route, broker, outbox, record, history, payload)
SELECT id, route, route, :sequence + number - priority * 10000000000000,
       json_object('id', id, 'task', task, 'route', route, 'state', 'queued', 'created', created,
                   'order', :sequence + number, 'priority', priority, 'tags', json(tags),
                   'keeps_result', json('true'), 'redelivers', json('true')),
       '[' || created || ',"queued",0,""]' || char(10), payload
FROM later_old_inbox ORDER BY number;

-- name: last_in_inbox
SELECT max(number) FROM later_old_inbox;

-- name: empty_inbox
DELETE FROM later_old_inbox;

-- name: old_jobs
-- Its size, then the fields of OldJob.
SELECT length(record) + length(history) + ifnull(length(payload), 0) + ifnull(length(first), 0) + ifnull(length(value), 0),
       id, record, history, outbox, sent, claimed IS NOT NULL,
       CASE WHEN instr(payload, '"later_birth":"') THEN substr(payload, instr(payload, '"later_birth":"') + 15, 12) END,
       ifnull(substr(payload, -15) = '"native": true}', 0)
FROM later_old_jobs ORDER BY rowid LIMIT ?;

-- name: copy_job
UPDATE later_jobs SET (failure, value, payload, first) = (
    SELECT failure, value, CASE WHEN :keeps_payload THEN payload END,
           CASE WHEN :keeps_first AND first IS NULL
                THEN json_object('task', json_extract(record, '$.task'), 'route', route, 'payload', payload)
                WHEN :keeps_payload THEN first END
    FROM later_old_jobs WHERE id = :id
) WHERE id = :id;

-- name: delete_old_job
DELETE FROM later_old_jobs WHERE id = ?;

-- name: clear_lanes
DELETE FROM later_old_lanes WHERE (lane, rank) IN (SELECT lane, rank FROM later_old_lanes LIMIT ?);

-- name: clear_places
DELETE FROM later_old_places WHERE party IN (SELECT party FROM later_old_places LIMIT ?);

-- name: clear_parked
DELETE FROM later_old_parked WHERE (scope, place) IN (SELECT scope, place FROM later_old_parked LIMIT ?);

-- name: jobs
SELECT rowid, ifnull(length(payload), 0) + ifnull(length(first), 0), id, route, json_extract(first, '$.route')
FROM later_jobs WHERE rowid > ? ORDER BY rowid LIMIT ?;

-- name: parked_since
SELECT since FROM later_parked WHERE scope = ? AND place = ?;

-- name: drafts
-- In this and the next, {draft} is a column of {table}, and {which} says where it holds a draft.
SELECT rowid, ifnull(length({draft}), 0), CASE WHEN {which} THEN json_extract({draft}, '$.route') END,
       CASE WHEN {which} THEN json_extract({draft}, '$.brief') END,
       CASE WHEN {which} THEN json_extract({draft}, '$.held_by_host') IS NULL
                              AND substr(json_extract({draft}, '$.payload'), -15) = '"native": true}}' END
FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?;

-- name: mend_draft
UPDATE {table} SET {draft} = json_patch({draft}, ?) WHERE rowid = ?;

-- name: forget
DELETE FROM later_meta WHERE name IN ('schedules fired ' || :broker, 'schedules since ' || :broker);
