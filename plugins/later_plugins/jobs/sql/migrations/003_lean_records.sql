-- A file that has jobs stays at this version while upgrade/sqlite.py moves them, a page at a time.
ALTER TABLE later_jobs RENAME TO later_old_jobs;
ALTER TABLE later_inbox RENAME TO later_old_inbox;

CREATE TABLE later_jobs (
    id        TEXT NOT NULL UNIQUE,
    route     TEXT NOT NULL,
    timer     INTEGER,         -- when an unfinished job next needs a look
    delete_at INTEGER,         -- when an ended job is deleted
    list      TEXT,            -- `unpublished:<broker>`, `published:<route>` or `offered:<route>`
    rank      INTEGER,         -- its place in that list
    taken     TEXT,            -- the token under which a worker took it from the store
    record    TEXT NOT NULL,   -- JSON: the fields of jobs/record.py
    history   TEXT NOT NULL,   -- JSON lines
    failure   TEXT,
    value     TEXT,
    payload   TEXT,
    first     TEXT             -- JSON: the message before any retry
);
CREATE INDEX later_jobs_by_timer ON later_jobs (timer) WHERE timer IS NOT NULL;
CREATE INDEX later_jobs_by_delete_at ON later_jobs (delete_at) WHERE delete_at IS NOT NULL;
CREATE INDEX later_jobs_by_list ON later_jobs (list, rank, id) WHERE list IS NOT NULL;
CREATE INDEX later_jobs_by_taken ON later_jobs (taken) WHERE taken IS NOT NULL;

-- When the latest job to come out of a broker's queue was published, and when it came out.
CREATE TABLE later_progress (
    route     TEXT NOT NULL,
    priority  INTEGER NOT NULL,
    published INTEGER NOT NULL,
    moved     INTEGER NOT NULL,
    PRIMARY KEY (route, priority)
) WITHOUT ROWID;

-- SQLite writes a row whole at each change, so a large `payload` or `first` is kept here. Its column in later_jobs
-- then holds an empty blob.
CREATE TABLE later_job_payloads (job TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (job, name));

-- The sets of jobs/index.py, and the size of each that has a job.
CREATE TABLE later_job_index (
    name     TEXT NOT NULL,
    position INTEGER NOT NULL,
    job      TEXT NOT NULL,
    PRIMARY KEY (name, position, job)
) WITHOUT ROWID;
CREATE TABLE later_job_counts (name TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;

CREATE TRIGGER later_job_added AFTER INSERT ON later_job_index BEGIN
    INSERT INTO later_job_counts VALUES (new.name, 1) ON CONFLICT (name) DO UPDATE SET size = size + 1;
END;
CREATE TRIGGER later_job_removed AFTER DELETE ON later_job_index BEGIN
    DELETE FROM later_job_counts WHERE name = old.name AND size <= 1;
    UPDATE later_job_counts SET size = size - 1 WHERE name = old.name;
END;

ALTER TABLE later_workers ADD COLUMN tasks TEXT NOT NULL DEFAULT '';
