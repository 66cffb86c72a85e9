CREATE TABLE later_batches (
    id          TEXT PRIMARY KEY,
    timer       INTEGER NOT NULL,  -- when it next needs a look
    record      TEXT NOT NULL      -- JSON: batches/record.py
) WITHOUT ROWID;
CREATE INDEX later_batches_timer ON later_batches (timer);

-- Rows below belong to a batch's uid, so that a deleted batch's can go a few at a time.
CREATE TABLE later_batch_callbacks (
    uid   TEXT NOT NULL,
    name  TEXT NOT NULL,
    draft TEXT NOT NULL,
    PRIMARY KEY (uid, name)
);

CREATE TABLE later_batch_members (
    uid      TEXT NOT NULL,
    position INTEGER NOT NULL,
    key      TEXT NOT NULL,
    job      TEXT,                 -- a member's job id, or
    child    TEXT,                 -- a child batch's id
    result   TEXT,
    error    TEXT,
    rerun    TEXT,                 -- the draft of a member that failed
    UNIQUE (uid, position),
    UNIQUE (uid, key)
);
CREATE INDEX later_batch_reruns ON later_batch_members (uid) WHERE rerun IS NOT NULL;

CREATE TABLE later_batch_trash (uid TEXT PRIMARY KEY) WITHOUT ROWID;
