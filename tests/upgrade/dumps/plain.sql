BEGIN TRANSACTION;
CREATE TABLE later_batch_callbacks (
    uid   TEXT NOT NULL,
    name  TEXT NOT NULL,
    draft TEXT NOT NULL,
    PRIMARY KEY (uid, name)
);
CREATE TABLE later_batch_members (
    uid      TEXT NOT NULL,
    position INTEGER NOT NULL,
    key      TEXT NOT NULL,
    job      TEXT,                 -- a member's job id, or
    child    TEXT,                 -- a child batch's id
    result   TEXT,
    error    TEXT,
    rerun    TEXT,                 -- the draft of a member that failed
    UNIQUE (uid, position),
    UNIQUE (uid, key)
);
CREATE TABLE later_batch_trash (uid TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE later_batches (
    id          TEXT PRIMARY KEY,
    timer       INTEGER NOT NULL,  -- when it next needs a look
    record      TEXT NOT NULL      -- JSON: batches/record.py
) WITHOUT ROWID;
CREATE TABLE later_events (
    stream TEXT, position INTEGER, due INTEGER NOT NULL, delayed INTEGER NOT NULL, type TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (stream, position)
) WITHOUT ROWID;
CREATE TABLE later_formats (component TEXT PRIMARY KEY, version INTEGER);
INSERT INTO "later_formats" VALUES('meta',1);
INSERT INTO "later_formats" VALUES('jobs',2);
INSERT INTO "later_formats" VALUES('batches',1);
INSERT INTO "later_formats" VALUES('rooms',1);
INSERT INTO "later_formats" VALUES('schedules',1);
INSERT INTO "later_formats" VALUES('streams',1);
INSERT INTO "later_formats" VALUES('workflows',1);
CREATE TABLE later_group_copies (
    stream TEXT, name TEXT, position INTEGER, deliveries INTEGER NOT NULL, reason TEXT, json TEXT NOT NULL,
    PRIMARY KEY (stream, name, position)
);
CREATE TABLE later_group_runs (
    stream TEXT, name TEXT, first INTEGER, last INTEGER NOT NULL, deliveries INTEGER NOT NULL, due INTEGER NOT NULL,
    copied INTEGER NOT NULL,
    PRIMARY KEY (stream, name, first)
) WITHOUT ROWID;
CREATE TABLE later_groups (
    stream TEXT, name TEXT, record TEXT NOT NULL, declared INTEGER, PRIMARY KEY (stream, name)
) WITHOUT ROWID;
CREATE TABLE later_inbox (
    number   INTEGER PRIMARY KEY,  -- from 1 each time that the table has been emptied
    created  INTEGER NOT NULL,
    id       TEXT NOT NULL,
    task     TEXT NOT NULL,
    route    TEXT NOT NULL,
    priority INTEGER NOT NULL,
    shape    TEXT,
    tags     TEXT NOT NULL,        -- JSON
    payload  TEXT NOT NULL
);
INSERT INTO "later_inbox" VALUES(1,1700000001693,'01a2d008-d4c5-78c0-8381-c49e781ed0e8','shop.plain','local:own|default',0,'','null','{"args":["fourth"]}');
INSERT INTO "later_inbox" VALUES(2,1700000001693,'01a2d008-d4c6-70a5-856a-217f4fbdda6b','shop.plain','local:own|default',-200,'','null','{"args":["last"]}');
INSERT INTO "later_inbox" VALUES(3,1700000001693,'01a2d008-d4c6-76f0-8bce-81fd49fd45f0','shop.plain','local:own|default',0,'','null','{"args":["fifth"]}');
CREATE TABLE later_job_keys (key TEXT PRIMARY KEY, job TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "later_job_keys" VALUES('done','01a2d008-d10e-7403-8651-547904d07c83');
INSERT INTO "later_job_keys" VALUES('first','01a2d008-d4c5-7485-8898-aa030b41e78d');
INSERT INTO "later_job_keys" VALUES('limited','01a2d008-d4bb-7277-8f76-032a865b7d73');
INSERT INTO "later_job_keys" VALUES('retry','01a2d008-d153-7ba3-8458-aeaeeb512e6f');
INSERT INTO "later_job_keys" VALUES('second','01a2d008-d4c2-7028-842c-e350ed56d4eb');
INSERT INTO "later_job_keys" VALUES('third','01a2d008-d4c4-7c25-8e21-0d98e1a810e2');
CREATE TABLE later_jobs (
    id      TEXT NOT NULL UNIQUE,
    route   TEXT NOT NULL,
    timer   INTEGER,           -- when an unfinished job next needs a look
    trash   INTEGER,           -- when an ended job is deleted
    outbox  INTEGER,           -- its place among the jobs to publish
    broker  TEXT NOT NULL,     -- whose outbox that is; a queue that workers pull from has its own
    claimed INTEGER,           -- when it goes back to the outbox unless its publishing is confirmed
    sent    INTEGER,           -- when a published job that has not started was last heard of
    record  TEXT NOT NULL,     -- JSON: the fields of jobs/record.py
    history TEXT NOT NULL,     -- JSON lines, only ever added to
    failure TEXT,
    value   TEXT,
    payload TEXT,
    first   TEXT               -- JSON: the message before any retry
);
INSERT INTO "later_jobs" VALUES('01a2d008-d10e-7403-8651-547904d07c83','local:own|default',NULL,2477600001502,NULL,'local:own|default',NULL,NULL,'{"task":"shop.plain","route":"local:own|default","redelivers":true,"id":"01a2d008-d10e-7403-8651-547904d07c83","key":"done","keeps_result":true,"shape":"","created":1700000000805,"order":1,"state":"succeeded","published":1700000001488,"adopted":true,"expires":2477600001502,"lease":2000}','[1700000000805,"queued",0,""]
[1700000001495,"running",0,""]
[1700000001502,"succeeded",0,""]
',NULL,'"done"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-d153-7ba3-8458-aeaeeb512e6f','local:own|default',1700003501042,NULL,NULL,'local:own|default',NULL,NULL,'{"task":"shop.twice","route":"local:own|default","redelivers":true,"id":"01a2d008-d153-7ba3-8458-aeaeeb512e6f","key":"retry","keeps_result":true,"shape":"","created":1700000000810,"order":3,"state":"scheduled","published":1700000001502,"adopted":true,"lease":2000,"attempt":1,"retried":1,"due":1700003501042}','[1700000000810,"queued",0,""]
[1700000001504,"running",0,""]
[1700000001511,"scheduled",1,"retry in 58m 19s 531ms after ConnectionError: not yet"]
',NULL,NULL,'{"args":["retry"],"retries":1,"backoff":3600000}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-d4bb-7277-8f76-032a865b7d73','local:own|default',NULL,NULL,NULL,'local:own|default',NULL,NULL,'{"task":"shop.limited","route":"local:own|default","redelivers":true,"id":"01a2d008-d4bb-7277-8f76-032a865b7d73","key":"limited","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1700000001683,"order":5,"place":6,"lane":true,"state":"waiting"}','[1700000001683,"waiting",0,""]
',NULL,NULL,'{"args":["limited"]}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-d4c2-7028-842c-e350ed56d4eb','local:own|default',NULL,NULL,8,'local:own|default',NULL,NULL,'{"task":"shop.plain","route":"local:own|default","redelivers":true,"id":"01a2d008-d4c2-7028-842c-e350ed56d4eb","key":"second","keeps_result":true,"shape":"","created":1700000001690,"order":7,"state":"queued"}','[1700000001690,"queued",0,""]
',NULL,NULL,'{"args":["second"]}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-d4c4-7c25-8e21-0d98e1a810e2','local:own|default',NULL,NULL,10,'local:own|default',NULL,NULL,'{"task":"shop.plain","route":"local:own|default","redelivers":true,"id":"01a2d008-d4c4-7c25-8e21-0d98e1a810e2","key":"third","keeps_result":true,"shape":"","created":1700000001691,"order":9,"state":"queued"}','[1700000001691,"queued",0,""]
',NULL,NULL,'{"args":["third"]}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-d4c5-7485-8898-aa030b41e78d','local:own|default',NULL,NULL,-1999999999999988,'local:own|default',NULL,NULL,'{"task":"shop.plain","route":"local:own|default","priority":200,"redelivers":true,"id":"01a2d008-d4c5-7485-8898-aa030b41e78d","key":"first","keeps_result":true,"shape":"","created":1700000001692,"order":11,"state":"queued"}','[1700000001692,"queued",0,""]
',NULL,NULL,'{"args":["first"]}',NULL);
CREATE TABLE later_journals (key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (key, name));
CREATE TABLE later_lanes (
    lane TEXT NOT NULL,
    rank INTEGER NOT NULL,
    job  TEXT NOT NULL,
    PRIMARY KEY (lane, rank)
) WITHOUT ROWID;
INSERT INTO "later_lanes" VALUES('=api:
local:own|default',6,'01a2d008-d4bb-7277-8f76-032a865b7d73');
CREATE TABLE later_limits (
    id     TEXT PRIMARY KEY,
    due    INTEGER,            -- when the first in its line may go
    idle   INTEGER,            -- when it may have nothing left to remember
    record TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_limits" VALUES('api:',NULL,NULL,'{"id":"api:","room":"api","waiting":1,"backlog":1000,"span":1000}');
INSERT INTO "later_limits" VALUES('|local:own|default',NULL,NULL,'{"id":"|local:own|default","standing":1}');
CREATE TABLE later_meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "later_meta" VALUES('id','d6a690cded07');
INSERT INTO "later_meta" VALUES('resumed',1700000001452);
INSERT INTO "later_meta" VALUES('sequence',12);
INSERT INTO "later_meta" VALUES('ticked',1700000001452);
CREATE TABLE later_parked (
    scope TEXT NOT NULL,
    place INTEGER NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (scope, place)
) WITHOUT ROWID;
INSERT INTO "later_parked" VALUES('api:',6,1700000001683);
CREATE TABLE later_places (
    party  TEXT PRIMARY KEY,
    line   TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    moves  INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_places" VALUES('+api:
local:own|default','|local:own|default',6,0);
INSERT INTO "later_places" VALUES('=api:
local:own|default','+api:
local:own|default',6,0);
CREATE TABLE later_rooms (
    name    TEXT PRIMARY KEY,
    expires INTEGER,           -- when its first definition lapses
    rescan  TEXT,              -- how far its limits have been woken since it changed
    record  TEXT NOT NULL      -- JSON: rooms/sqlite/records.py
) WITHOUT ROWID;
INSERT INTO "later_rooms" VALUES('api',1700000004443,NULL,'{"name":"api","rules":{"100 in 1s (sliding)":{"times":100000,"period":1000,"window":"sliding","keyed":false,"id":"100 in 1s (sliding)","expires":1700000004443}}}');
INSERT INTO "later_rooms" VALUES('closed',1700000004443,NULL,'{"name":"closed","rules":{"100 in 1s (sliding)":{"times":100000,"period":1000,"window":"sliding","keyed":false,"id":"100 in 1s (sliding)","expires":1700000004443}}}');
CREATE TABLE later_run_chores (run TEXT NOT NULL, chore TEXT NOT NULL, place INTEGER NOT NULL);
CREATE TABLE later_run_parts (run TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (run, name));
CREATE TABLE later_runs (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL       -- JSON: the fields of workflows/record.py, which also lists the parts
);
CREATE TABLE later_schedules (
    id     TEXT NOT NULL PRIMARY KEY,
    broker TEXT NOT NULL,
    due    INTEGER,        -- the next occurrence of an unpaused schedule that was made at run time
    stamp  TEXT NOT NULL,  -- changes at every write
    record TEXT NOT NULL,  -- JSON: the fields of schedule/record.py
    draft  TEXT            -- JSON: the job to run, unless workers declare it
);
CREATE TABLE later_starts (
    limit_id TEXT NOT NULL,
    time     INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    PRIMARY KEY (limit_id, time)
) WITHOUT ROWID;
CREATE TABLE later_stream_schemas (stream TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (stream, name));
CREATE TABLE later_streams (name TEXT PRIMARY KEY, record TEXT NOT NULL, trim_at INTEGER) WITHOUT ROWID;
CREATE TABLE later_workers (
    route   TEXT NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (route, id)
) WITHOUT ROWID;
CREATE TABLE later_workflow_timers (name TEXT PRIMARY KEY, due INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX later_jobs_timer ON later_jobs (timer) WHERE timer IS NOT NULL;
CREATE INDEX later_jobs_trash ON later_jobs (trash) WHERE trash IS NOT NULL;
CREATE INDEX later_jobs_outbox ON later_jobs (broker, outbox) WHERE outbox IS NOT NULL;
CREATE INDEX later_jobs_claimed ON later_jobs (claimed) WHERE claimed IS NOT NULL;
CREATE INDEX later_jobs_sent ON later_jobs (route, sent) WHERE sent IS NOT NULL;
CREATE INDEX later_batches_timer ON later_batches (timer);
CREATE INDEX later_batch_reruns ON later_batch_members (uid) WHERE rerun IS NOT NULL;
CREATE INDEX later_rooms_expires ON later_rooms (expires) WHERE expires IS NOT NULL;
CREATE INDEX later_rooms_rescan ON later_rooms (rescan) WHERE rescan IS NOT NULL;
CREATE INDEX later_limits_due ON later_limits (due) WHERE due IS NOT NULL;
CREATE INDEX later_limits_idle ON later_limits (idle) WHERE idle IS NOT NULL;
CREATE INDEX later_places_line ON later_places (line, ticket);
CREATE INDEX later_schedules_due ON later_schedules (broker, due) WHERE due IS NOT NULL;
CREATE INDEX later_streams_to_trim ON later_streams (trim_at) WHERE trim_at IS NOT NULL;
CREATE INDEX later_groups_declared ON later_groups (declared) WHERE declared IS NOT NULL;
CREATE INDEX later_group_runs_due ON later_group_runs (stream, name, due);
CREATE INDEX later_group_dead ON later_group_copies (stream, name, position) WHERE reason IS NOT NULL;
CREATE INDEX later_run_chores_run ON later_run_chores (run);
CREATE INDEX later_workflow_timers_due ON later_workflow_timers (due);
COMMIT;
