-- name: get
SELECT value FROM later_results WHERE key = ? AND (expires IS NULL OR expires > ?)
-- name: set
REPLACE INTO later_results (key, expires, value) VALUES (?, ?, ?)
-- name: delete
DELETE FROM later_results WHERE key = ?
-- name: newest
SELECT coalesce(max(id), 0) FROM later_results
-- name: changed_since
SELECT key FROM later_results WHERE id > ?
-- name: expire_results
DELETE FROM later_results WHERE id IN (SELECT id FROM later_results WHERE expires <= ? LIMIT ?)
-- name: expire_chords
DELETE FROM later_chords WHERE id IN (SELECT id FROM later_chords WHERE expires <= ? LIMIT ?)

-- name: open_chord
REPLACE INTO later_chords (id, size) VALUES (?, ?)
-- name: size_chord
UPDATE later_chords SET size = ? WHERE id = ?
-- name: grow_chord
-- Added members are taken off the arrivals, because a generator's chord may have no size yet.
UPDATE later_chords SET arrived = arrived - ? WHERE id = ?
-- name: has_shape
SELECT 1 FROM later_chord_shapes WHERE chord = ?
-- name: shape
SELECT shape FROM later_chord_shapes WHERE chord = ?
-- name: save_shape
REPLACE INTO later_chord_shapes VALUES (?, ?)
-- name: delete_shape
DELETE FROM later_chord_shapes WHERE chord = ?
-- name: was_sent
SELECT sent FROM later_chords WHERE id = ?
-- name: replace_part
UPDATE later_chord_parts SET value = :value WHERE chord = :chord AND member = :member
-- name: add_part
INSERT INTO later_chord_parts VALUES (:chord, :member, :position, :value)
-- name: count_part
INSERT INTO later_chords (id, arrived) VALUES (:chord, 1) ON CONFLICT (id) DO UPDATE SET arrived = arrived + 1
-- name: close_chord
UPDATE later_chords SET closer = :member
WHERE id = :chord AND arrived >= size AND coalesce(closer, :member) = :member
-- name: parts
SELECT value FROM later_chord_parts WHERE chord = ? ORDER BY position IS NULL, position, rowid
-- name: mark_sent
UPDATE later_chords SET sent = 1, expires = ? WHERE id = ?
-- name: delete_parts
DELETE FROM later_chord_parts WHERE chord = ?
