-- In a file that had jobs, upgrade/sqlite.py has emptied them first.
DROP TABLE later_old_jobs;
DROP TABLE later_old_inbox;
