-- Jobs that are sent but not yet filed in later_jobs. It has no index, so that a send writes one page.
CREATE TABLE later_inbox (
    number   INTEGER PRIMARY KEY,  -- from 1 each time that the table has been emptied
    created  INTEGER NOT NULL,
    id       TEXT NOT NULL,
    task     TEXT NOT NULL,
    route    TEXT NOT NULL,
    priority INTEGER NOT NULL,
    shape    TEXT,
    tags     TEXT NOT NULL,        -- JSON
    payload  TEXT NOT NULL
);
