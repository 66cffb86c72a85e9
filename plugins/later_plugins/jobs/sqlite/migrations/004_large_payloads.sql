-- SQLite writes a row whole at each change, so a large `payload` or `first` is kept here. Its column in later_jobs
-- then holds an empty blob.
CREATE TABLE later_job_payloads (job TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (job, name));
