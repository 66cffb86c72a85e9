-- In a file that had rooms, upgrade/sqlite.py has emptied them first.
DROP TABLE later_old_limits;
DROP TABLE later_old_lanes;
DROP TABLE later_old_places;
DROP TABLE later_old_parked;
