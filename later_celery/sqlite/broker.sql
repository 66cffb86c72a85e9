-- name: declare_exchange
INSERT INTO later_broker_exchanges VALUES (:name, :type) ON CONFLICT (name) DO UPDATE SET type = :type WHERE type != :type
-- name: exchange_type
SELECT type FROM later_broker_exchanges WHERE name = ?
-- name: delete_exchange
DELETE FROM later_broker_exchanges WHERE name = ?
-- name: unbind_exchange
DELETE FROM later_broker_bindings WHERE exchange = ?

-- name: declare_queue
INSERT INTO later_broker_queues VALUES (?, ?, ?, ?)
ON CONFLICT (name) DO UPDATE SET used_at = excluded.used_at WHERE idle_limit IS NOT NULL
-- name: queue
SELECT temporary, idle_limit FROM later_broker_queues WHERE name = ?
-- name: touch_queue
UPDATE later_broker_queues SET used_at = ? WHERE name = ? AND idle_limit IS NOT NULL
-- name: idle_queues
SELECT name FROM later_broker_queues
WHERE used_at + idle_limit < ? AND name NOT IN (SELECT queue FROM later_broker_users) LIMIT 100
-- name: delete_queue
DELETE FROM later_broker_queues WHERE name = ?
-- name: unbind_queue
DELETE FROM later_broker_bindings WHERE queue = ?
-- name: delete_users
DELETE FROM later_broker_users WHERE queue = ?

-- name: bind
INSERT OR IGNORE INTO later_broker_bindings VALUES (?, ?, ?)
-- name: unbind
DELETE FROM later_broker_bindings WHERE exchange = ? AND pattern = ? AND queue = ?
-- name: bindings_of_queue
SELECT exchange, pattern, queue FROM later_broker_bindings WHERE queue = ?
-- name: bindings_of_exchange
-- Leaves out the temporary queues whose users have all died, which would fill up until somebody sweeps.
SELECT pattern, queue FROM later_broker_bindings JOIN later_broker_queues ON name = queue
WHERE exchange = :exchange AND NOT (temporary AND coalesce((
    SELECT max(expires) < :now FROM later_broker_users AS users JOIN later_broker_leases ON id = lease
    WHERE users.queue = name
), 0))

-- name: put
INSERT INTO later_broker_messages (queue, priority, envelope) VALUES (?, ?, ?)
-- name: size
SELECT count(*) FROM later_broker_messages WHERE queue = ? AND lease IS NULL
-- name: any_ready
SELECT 1 FROM later_broker_messages WHERE queue = ? AND lease IS NULL LIMIT 1
-- name: first
SELECT id, redelivered, envelope FROM later_broker_messages
WHERE queue = ? AND lease IS NULL ORDER BY priority DESC, id LIMIT 1
-- name: hold
UPDATE later_broker_messages SET lease = ? WHERE id = ?
-- name: remove
-- If the lease expired and another consumer has the message, it is that consumer's to settle.
DELETE FROM later_broker_messages WHERE id = ? AND (lease = ? OR lease IS NULL)
-- name: queue_of
SELECT queue FROM later_broker_messages WHERE id = ?
-- name: give_back
UPDATE later_broker_messages SET lease = NULL, redelivered = 1 WHERE id = ? AND lease = ?
-- name: held
SELECT id FROM later_broker_messages WHERE lease = ?
-- name: purge
DELETE FROM later_broker_messages WHERE queue = ? AND lease IS NULL
-- name: purge_held
DELETE FROM later_broker_messages WHERE queue = ? AND lease IS NOT NULL

-- name: start_lease
INSERT INTO later_broker_leases (expires, id) VALUES (?, ?)
-- name: renew_lease
UPDATE later_broker_leases SET expires = ? WHERE id = ?
-- name: expired_leases
SELECT id FROM later_broker_leases WHERE expires < ? LIMIT 100
-- name: end_lease
DELETE FROM later_broker_leases WHERE id = ?

-- name: use
INSERT OR IGNORE INTO later_broker_users VALUES (?, ?)
-- name: leave
DELETE FROM later_broker_users WHERE queue = ? AND lease = ?
-- name: used_by
SELECT queue FROM later_broker_users WHERE lease = ?
-- name: is_used
SELECT 1 FROM later_broker_users WHERE queue = ? LIMIT 1
