-- Lets a check tell whether the job of an entry still waits.
ALTER TABLE later_parked ADD COLUMN job TEXT;
