CREATE TABLE later_schedules (
    id     TEXT NOT NULL PRIMARY KEY,
    broker TEXT NOT NULL,
    due    INTEGER,        -- the next occurrence of an unpaused schedule that was made at run time
    stamp  TEXT NOT NULL,  -- changes at every write
    record TEXT NOT NULL,  -- JSON: the fields of schedule/record.py
    draft  TEXT            -- JSON: the job to run, unless workers declare it
);
CREATE INDEX later_schedules_due ON later_schedules (broker, due) WHERE due IS NOT NULL;
