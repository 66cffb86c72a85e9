CREATE TABLE later_jobs (
    id      TEXT NOT NULL UNIQUE,
    route   TEXT NOT NULL,
    timer   INTEGER,           -- when an unfinished job next needs a look
    trash   INTEGER,           -- when an ended job is deleted
    outbox  INTEGER,           -- its place among the jobs to publish
    broker  TEXT NOT NULL,     -- whose outbox that is; a queue that workers pull from has its own
    claimed INTEGER,           -- when it goes back to the outbox unless its publishing is confirmed
    sent    INTEGER,           -- when a published job that has not started was last heard of
    record  TEXT NOT NULL,     -- JSON: the fields of jobs/record.py
    history TEXT NOT NULL,     -- JSON lines, only ever added to
    failure TEXT,
    value   TEXT,
    payload TEXT,
    first   TEXT               -- JSON: the message before any retry
);
CREATE INDEX later_jobs_timer ON later_jobs (timer) WHERE timer IS NOT NULL;
CREATE INDEX later_jobs_trash ON later_jobs (trash) WHERE trash IS NOT NULL;
CREATE INDEX later_jobs_outbox ON later_jobs (broker, outbox) WHERE outbox IS NOT NULL;
CREATE INDEX later_jobs_claimed ON later_jobs (claimed) WHERE claimed IS NOT NULL;
CREATE INDEX later_jobs_sent ON later_jobs (route, sent) WHERE sent IS NOT NULL;

-- The newest job under each of defer()'s keys.
CREATE TABLE later_job_keys (key TEXT PRIMARY KEY, job TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE later_workers (
    route   TEXT NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (route, id)
) WITHOUT ROWID;
