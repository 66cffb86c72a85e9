-- Single values: the store's id, counters and marks in time.
CREATE TABLE later_meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
