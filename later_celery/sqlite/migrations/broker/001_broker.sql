CREATE TABLE later_broker_exchanges (name TEXT PRIMARY KEY, type TEXT NOT NULL) WITHOUT ROWID;

-- A temporary queue goes with its last user. One with an idle limit goes once it has had no user for that long.
CREATE TABLE later_broker_queues (
    name TEXT PRIMARY KEY,
    temporary INTEGER NOT NULL,
    idle_limit INTEGER,
    used_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE later_broker_bindings (
    exchange TEXT NOT NULL,
    pattern TEXT NOT NULL,
    queue TEXT NOT NULL,
    PRIMARY KEY (exchange, pattern, queue)
) WITHOUT ROWID;

-- One lease covers all that a channel holds, so renewing costs the same whatever its prefetch.
CREATE TABLE later_broker_leases (id TEXT PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE later_broker_users (queue TEXT NOT NULL, lease TEXT NOT NULL, PRIMARY KEY (queue, lease)) WITHOUT ROWID;

-- Ids are never used twice, so a late acknowledgement cannot remove another message.
CREATE TABLE later_broker_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    queue TEXT NOT NULL,
    priority INTEGER NOT NULL,
    lease TEXT,
    redelivered INTEGER NOT NULL DEFAULT 0,
    envelope TEXT NOT NULL
);
CREATE INDEX later_broker_ready ON later_broker_messages (queue, priority DESC, id) WHERE lease IS NULL;
CREATE INDEX later_broker_held ON later_broker_messages (lease) WHERE lease IS NOT NULL;
