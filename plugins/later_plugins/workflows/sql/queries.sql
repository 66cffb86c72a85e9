-- name: ids
SELECT id FROM later_runs WHERE id >= :start AND id < :start || char(1114111);
