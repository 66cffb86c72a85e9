-- name: series
SELECT name, value FROM later_meta WHERE name > :start AND name < :start || char(127);

-- name: read
SELECT coalesce(record, '') FROM json_each(?) AS wanted LEFT JOIN later_history ON name = wanted.value
ORDER BY wanted.key;

-- name: write
INSERT INTO later_history VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record;

-- name: due_lanes
-- A lane stands in a limit's line, or in a group that does.
-- SQLite counts row by row, so a long lane is taken to have all the jobs that wait for the least crowded of its limits.
WITH lanes AS (
    SELECT coalesce(member.party, own.party) AS id
    FROM later_lines JOIN later_places AS own ON own.line = limit_id || char(10) || route
    LEFT JOIN later_places AS member ON member.line = own.party
    WHERE route = :route AND due <= :now AND (member.party IS NOT NULL OR substr(own.party, 1, 1) = '=')
    LIMIT 50 * :count
)
SELECT lanes.id, CASE
    WHEN NOT EXISTS (SELECT 1 FROM later_lanes WHERE lane = lanes.id LIMIT 1 OFFSET 100)
    THEN (SELECT count(*) FROM later_lanes WHERE lane = lanes.id)
    ELSE (
        SELECT coalesce(min(json_extract(limits.record, '$.waiting')), 100)
        FROM json_each('["' || replace(substr(lanes.id, 2, instr(lanes.id, char(10)) - 2), ',', '","') || '"]') AS need
        JOIN later_limits AS limits ON limits.id = need.value AND json_valid(limits.record)
    ) END,
    (SELECT count(*) FROM lanes)
FROM lanes LIMIT :count;
