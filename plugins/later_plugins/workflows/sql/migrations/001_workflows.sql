CREATE TABLE later_runs (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL       -- JSON: the fields of workflows/record.py, which also lists the parts
);

CREATE TABLE later_run_parts (run TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (run, name));

-- What is still to be done to a run's steps, in the order of the rows.
CREATE TABLE later_run_chores (run TEXT NOT NULL, chore TEXT NOT NULL, place INTEGER NOT NULL);
CREATE INDEX later_run_chores_run ON later_run_chores (run);

-- When "run:<id>", "wait:<id>:<place>" or "journal:<job>" next needs a look.
CREATE TABLE later_workflow_timers (name TEXT PRIMARY KEY, due INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX later_workflow_timers_due ON later_workflow_timers (due);

-- Under the empty name, what is known of the job.
CREATE TABLE later_journals (key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (key, name));
