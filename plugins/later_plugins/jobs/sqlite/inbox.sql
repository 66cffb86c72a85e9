-- name: append
INSERT INTO later_inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: last
SELECT max(number) FROM later_inbox;

-- name: file
-- The rows that Jobs.launch would have written.
INSERT OR IGNORE INTO later_jobs (id, route, broker, outbox, record, history, payload)
SELECT id, route, route, :sequence + number - priority * :rank,
       json_object('id', id, 'task', task, 'route', route, 'state', 'queued', 'created', created,
                   'order', :sequence + number, 'priority', priority, 'shape', shape, 'tags', json(tags),
                   'keeps_result', json('true'), 'redelivers', json('true')),
       '[' || created || ',"queued",0,""]' || char(10), payload
FROM later_inbox ORDER BY number;

-- name: empty
DELETE FROM later_inbox;
