-- name: series
SELECT name, value FROM later_meta WHERE name > :start AND name < :start || char(127);

-- name: read
SELECT coalesce(record, '') FROM json_each(?) AS wanted LEFT JOIN later_history ON name = wanted.value
ORDER BY wanted.key;

-- name: write
INSERT INTO later_history VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record;

-- name: due_lanes
-- A lane stands in a limit's line, or in a group that does.
WITH parties AS (
    SELECT party FROM later_lines JOIN later_places ON line = limit_id || char(10) || route
    WHERE route = :route AND due <= :now
), lanes AS (
    SELECT party AS id FROM parties WHERE substr(party, 1, 1) = '='
    UNION ALL
    SELECT member.party FROM parties JOIN later_places AS member ON member.line = parties.party
)
SELECT id, (SELECT count(*) FROM later_lanes WHERE lane = id), (SELECT count(*) FROM lanes) FROM lanes LIMIT :count;
