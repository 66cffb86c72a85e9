-- The entries that stats/history.py describes.
CREATE TABLE later_history (name TEXT PRIMARY KEY, record TEXT NOT NULL);
