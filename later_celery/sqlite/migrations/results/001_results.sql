-- A rewritten result gets a new, higher id, so a waiter reads only what has changed since it last looked.
CREATE TABLE later_results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL UNIQUE,
    expires INTEGER,
    value BLOB NOT NULL
);
CREATE INDEX later_results_expiry ON later_results (expires) WHERE expires IS NOT NULL;

-- `closer` is the member that completed the chord. `sent` and `expires` are set once it has sent the callback.
CREATE TABLE later_chords (
    id TEXT PRIMARY KEY,
    size INTEGER,
    arrived INTEGER NOT NULL DEFAULT 0,
    closer TEXT,
    sent INTEGER NOT NULL DEFAULT 0,
    expires INTEGER
) WITHOUT ROWID;
CREATE INDEX later_chords_expiry ON later_chords (expires) WHERE expires IS NOT NULL;

-- The members' ids as nested JSON lists. Kept apart from the row that each member rewrites.
CREATE TABLE later_chord_shapes (chord TEXT PRIMARY KEY, shape TEXT NOT NULL);

CREATE TABLE later_chord_parts (
    chord TEXT NOT NULL,
    member TEXT NOT NULL,
    position INTEGER,
    value BLOB NOT NULL,
    UNIQUE (chord, member)
);
