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
CREATE TABLE later_broker_bindings (
    exchange TEXT NOT NULL,
    pattern TEXT NOT NULL,
    queue TEXT NOT NULL,
    PRIMARY KEY (exchange, pattern, queue)
) WITHOUT ROWID;
INSERT INTO "later_broker_bindings" VALUES('celery','celery','celery');
INSERT INTO "later_broker_bindings" VALUES('next','next','next');
CREATE TABLE later_broker_exchanges (name TEXT PRIMARY KEY, type TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "later_broker_exchanges" VALUES('celery','direct');
INSERT INTO "later_broker_exchanges" VALUES('celeryev','topic');
INSERT INTO "later_broker_exchanges" VALUES('next','direct');
CREATE TABLE later_broker_leases (id TEXT PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE later_broker_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    queue TEXT NOT NULL,
    priority INTEGER NOT NULL,
    lease TEXT,
    redelivered INTEGER NOT NULL DEFAULT 0,
    envelope TEXT NOT NULL
);
INSERT INTO "later_broker_messages" VALUES(9,'next',0,NULL,0,'{"body": "W1sibW92ZWQtcmV0cnkiXSwgeyJxdWV1ZSI6ICJuZXh0In0sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.retried", "id": "01a2d008-b403-7278-8b3a-f71723e25716", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 1, "timelimit": [null, null], "root_id": "01a2d008-b403-7278-8b3a-f71723e25716", "parent_id": "01a2d008-b403-7278-8b3a-f71723e25716", "argsrepr": "(''moved-retry'',)", "kwargsrepr": "{''queue'': ''next''}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "e0c17f1f33fc", "later": "[\"20226f578581\",\"01a2d008-b403-7278-8b3a-f71723e25716\",0,\"\",0,null,\"b8f98ea1518845628ebe54a9\",null,false]"}, "properties": {"correlation_id": "01a2d008-b403-7278-8b3a-f71723e25716", "reply_to": "ad10b951-df5d-31a3-b10b-48ba8fc7d914", "origin": "gen13032@shop", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "next"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "0fa0243d-5026-40b2-b50b-b65925462855"}}');
INSERT INTO "later_broker_messages" VALUES(10,'next',0,NULL,0,'{"body": "W1siZmlyc3QtaGFsZiJdLCB7fSwgeyJjYWxsYmFja3MiOiBudWxsLCAiZXJyYmFja3MiOiBudWxsLCAiY2hhaW4iOiBbeyJ0YXNrIjogImNlbGVyeV9zaG9wLnBsYWluIiwgImFyZ3MiOiBbInJlcGxhY2VkIl0sICJrd2FyZ3MiOiB7fSwgIm9wdGlvbnMiOiB7InF1ZXVlIjogIm5leHQiLCAidGFza19pZCI6ICIwMWEyZDAwOC1iNDA4LTcxMWQtODJhNi1iMDU1NWE5YjNkMDMiLCAicmVwbHlfdG8iOiAiYWQxMGI5NTEtZGY1ZC0zMWEzLWIxMGItNDhiYThmYzdkOTE0IiwgInJlcGxhY2VkX3Rhc2tfbmVzdGluZyI6IDEsICJoZWFkZXJzIjogeyJsYXRlciI6ICJbXCIyMDIyNmY1Nzg1ODFcIixcIjAxYTJkMDA4LWI0MDgtNzExZC04MmE2LWIwNTU1YTliM2QwM1wiLDAsXCJcIiwxLG51bGwsXCJcIixudWxsLGZhbHNlXSJ9LCAicm9vdF9pZCI6ICIwMWEyZDAwOC1iNDA4LTcxMWQtODJhNi1iMDU1NWE5YjNkMDMifSwgInN1YnRhc2tfdHlwZSI6IG51bGwsICJpbW11dGFibGUiOiB0cnVlfV0sICJjaG9yZCI6IG51bGx9XQ==", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.plain", "id": "2361a358-363e-47b6-80e5-c2512737c4a8", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "01a2d008-b408-711d-82a6-b0555a9b3d03", "parent_id": "01a2d008-b408-711d-82a6-b0555a9b3d03", "argsrepr": "(''first-half'',)", "kwargsrepr": "{}", "origin": "gen13214@shop", "ignore_result": false, "replaced_task_nesting": 1, "stamped_headers": null, "stamps": {}, "later_part_of": "01a2d008-b408-711d-82a6-b0555a9b3d03", "later_birth": "db75d7206cc5"}, "properties": {"correlation_id": "2361a358-363e-47b6-80e5-c2512737c4a8", "reply_to": "ad10b951-df5d-31a3-b10b-48ba8fc7d914", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "next"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "93272ef5-734a-47ca-b3ea-0f5c51ae5b3c"}}');
INSERT INTO "later_broker_messages" VALUES(11,'celery',0,NULL,0,'{"body": "W1sicmV0cnkiXSwgeyJsYXN0IjogdHJ1ZX0sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.retried", "id": "01a2d008-b40f-75a3-8e04-c236e62acbd4", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 1, "timelimit": [null, null], "root_id": "01a2d008-b40f-75a3-8e04-c236e62acbd4", "parent_id": "01a2d008-b40f-75a3-8e04-c236e62acbd4", "argsrepr": "(''retry'',)", "kwargsrepr": "{''last'': True}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "d039b3d5f4e0", "later": "[\"20226f578581\",\"01a2d008-b40f-75a3-8e04-c236e62acbd4\",0,\"\",0,null,\"f03d1af204f6d28b2a8f1a00\",null,false]"}, "properties": {"correlation_id": "01a2d008-b40f-75a3-8e04-c236e62acbd4", "reply_to": "ad10b951-df5d-31a3-b10b-48ba8fc7d914", "origin": "gen13032@shop", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "16f592de-df85-43f6-9677-5d064abafb13"}}');
INSERT INTO "later_broker_messages" VALUES(12,'celery',0,NULL,0,'{"body": "W1sicGVybWl0dGVkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.limited", "id": "01a2d008-ba49-73a3-8331-d97d1f2e7c79", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "01a2d008-ba49-73a3-8331-d97d1f2e7c79", "parent_id": null, "argsrepr": "(''permitted'',)", "kwargsrepr": "{}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "d6667783abcf", "later": "[\"20226f578581\",\"01a2d008-ba49-73a3-8331-d97d1f2e7c79\",0,\"ac324cd19c6a\",0,null,\"\",null,true]"}, "properties": {"correlation_id": "01a2d008-ba49-73a3-8331-d97d1f2e7c79", "reply_to": "", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "e6becc4c-a46d-4f8c-b446-d05b72bba650"}}');
INSERT INTO "later_broker_messages" VALUES(13,'celery',0,NULL,0,'{"body": "W1sicHVibGlzaGVkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.plain", "id": "01a2d008-ba56-7c0d-8f1f-e51406198161", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "01a2d008-ba56-7c0d-8f1f-e51406198161", "parent_id": null, "argsrepr": "(''published'',)", "kwargsrepr": "{}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "e8cafa27264a", "later": "[\"20226f578581\",\"01a2d008-ba56-7c0d-8f1f-e51406198161\",0,\"\",0,null,\"\",null,true]"}, "properties": {"correlation_id": "01a2d008-ba56-7c0d-8f1f-e51406198161", "reply_to": "", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "18022939-c556-4c00-b8c1-259dd028e943"}}');
INSERT INTO "later_broker_messages" VALUES(14,'celery',0,NULL,0,'{"body": "W1siYXN0cmF5Il0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.plain", "id": "01a2d008-ba5a-7a9e-8772-da378530344c", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "01a2d008-ba5a-7a9e-8772-da378530344c", "parent_id": null, "argsrepr": "(''astray'',)", "kwargsrepr": "{}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "290bdddd9650", "later": "[\"20226f578581\",\"01a2d008-ba5a-7a9e-8772-da378530344c\",0,\"\",0,null,\"\",null,true]"}, "properties": {"correlation_id": "01a2d008-ba5a-7a9e-8772-da378530344c", "reply_to": "", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "f677a91d-c89a-44a0-801c-34eda39c4f04"}}');
INSERT INTO "later_broker_messages" VALUES(15,'celery',0,NULL,0,'{"body": "W1sibm90aWNlZCJdLCB7fSwgeyJjYWxsYmFja3MiOiBudWxsLCAiZXJyYmFja3MiOiBudWxsLCAiY2hhaW4iOiBudWxsLCAiY2hvcmQiOiBudWxsfV0=", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.parked", "id": "noticed", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "noticed", "parent_id": null, "argsrepr": "[''noticed'']", "kwargsrepr": "{}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "5ede688404e2", "later": "[\"20226f578581\",\"noticed\",0,\"cb55bdf86670\",0,\"cancelled\",\"\",null,false]"}, "properties": {"correlation_id": "noticed", "reply_to": "242462a3-90d4-32ba-a2da-b8b3dbde2e47", "delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "ae780ea9-fdb1-4ee8-a05c-a800eafe30fc"}}');
INSERT INTO "later_broker_messages" VALUES(16,'celery',0,NULL,0,'{"body": "W1sic3RvY2siXSwge30sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d", "content-encoding": "utf-8", "content-type": "application/json", "headers": {"lang": "py", "task": "celery_shop.parked", "id": "stock", "shadow": null, "eta": null, "expires": null, "group": null, "group_index": null, "retries": 0, "timelimit": [null, null], "root_id": "stock", "parent_id": null, "argsrepr": "[''stock'']", "kwargsrepr": "{}", "origin": "gen13032@shop", "ignore_result": false, "replaced_task_nesting": 0, "stamped_headers": null, "stamps": {}, "later_birth": "db4840a2426c"}, "properties": {"delivery_mode": 2, "delivery_info": {"exchange": "", "routing_key": "celery"}, "priority": 0, "body_encoding": "base64", "delivery_tag": "64aaad7c-7bf3-495b-a094-73ad49ff9464"}}');
CREATE TABLE later_broker_queues (
    name TEXT PRIMARY KEY,
    temporary INTEGER NOT NULL,
    idle_limit INTEGER,
    used_at INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_broker_queues" VALUES('celery',0,NULL,1798786560993);
INSERT INTO "later_broker_queues" VALUES('next',0,NULL,1798786562211);
CREATE TABLE later_broker_users (queue TEXT NOT NULL, lease TEXT NOT NULL, PRIMARY KEY (queue, lease)) WITHOUT ROWID;
CREATE TABLE later_chord_parts (
    chord TEXT NOT NULL,
    member TEXT NOT NULL,
    position INTEGER,
    value BLOB NOT NULL,
    UNIQUE (chord, member)
);
CREATE TABLE later_chord_shapes (chord TEXT PRIMARY KEY, shape TEXT NOT NULL);
CREATE TABLE later_chords (
    id TEXT PRIMARY KEY,
    size INTEGER,
    arrived INTEGER NOT NULL DEFAULT 0,
    closer TEXT,
    sent INTEGER NOT NULL DEFAULT 0,
    expires INTEGER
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
INSERT INTO "later_formats" VALUES('broker',1);
INSERT INTO "later_formats" VALUES('results',1);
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
CREATE TABLE later_job_keys (key TEXT PRIMARY KEY, job TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "later_job_keys" VALUES('astray','01a2d008-ba5a-7a9e-8772-da378530344c');
INSERT INTO "later_job_keys" VALUES('deferred','01a2d008-ba6f-74b0-8af6-1d94debb669e');
INSERT INTO "later_job_keys" VALUES('done','01a2d008-b3f8-76b0-8906-674aa135c1f8');
INSERT INTO "later_job_keys" VALUES('moved-retry','01a2d008-b403-7278-8b3a-f71723e25716');
INSERT INTO "later_job_keys" VALUES('parked','01a2d008-ba64-74e6-8495-e44b9313b720');
INSERT INTO "later_job_keys" VALUES('permitted','01a2d008-ba49-73a3-8331-d97d1f2e7c79');
INSERT INTO "later_job_keys" VALUES('published','01a2d008-ba56-7c0d-8f1f-e51406198161');
INSERT INTO "later_job_keys" VALUES('replaced','01a2d008-b408-711d-82a6-b0555a9b3d03');
INSERT INTO "later_job_keys" VALUES('retry','01a2d008-b40f-75a3-8e04-c236e62acbd4');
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
INSERT INTO "later_jobs" VALUES('01a2d008-b3f8-76b0-8906-674aa135c1f8','celery:own|celery',NULL,2477600001942,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.plain","route":"celery:own|celery","id":"01a2d008-b3f8-76b0-8906-674aa135c1f8","key":"done","keeps_result":true,"shape":"","created":1700000000762,"order":1,"state":"succeeded","published":1700000000762,"adopted":true,"expires":2477600001942,"lease":2000}','[1700000000762,"queued",0,""]
[1700000001932,"running",0,""]
[1700000001942,"succeeded",0,""]
',NULL,'"done"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-b403-7278-8b3a-f71723e25716','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,1700000001972,'{"task":"celery_shop.retried","route":"celery:own|celery","id":"01a2d008-b403-7278-8b3a-f71723e25716","key":"moved-retry","keeps_result":true,"shape":"","created":1700000000773,"order":2,"state":"queued","published":1700000001972,"adopted":true,"lease":2000,"attempt":1,"retrying":true}','[1700000000773,"queued",0,""]
[1700000001948,"running",0,""]
[1700000001972,"queued",1,"Retry: Retry in 0s"]
',NULL,NULL,'{"body":"W1sibW92ZWQtcmV0cnkiXSwgeyJxdWV1ZSI6ICJuZXh0In0sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.retried","id":"01a2d008-b403-7278-8b3a-f71723e25716","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-b403-7278-8b3a-f71723e25716","parent_id":null,"argsrepr":"(''moved-retry'',)","kwargsrepr":"{''queue'': ''next''}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"e0c17f1f33fc"},"properties":{"correlation_id":"01a2d008-b403-7278-8b3a-f71723e25716","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-b408-711d-82a6-b0555a9b3d03','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,1700000001987,'{"task":"celery_shop.replaced","route":"celery:own|celery","id":"01a2d008-b408-711d-82a6-b0555a9b3d03","key":"replaced","keeps_result":true,"shape":"","created":1700000000779,"order":3,"state":"queued","published":1700000001987,"adopted":true,"lease":2000,"attempt":1,"retrying":true}','[1700000000779,"queued",0,""]
[1700000001976,"running",0,""]
[1700000001987,"queued",1,""]
',NULL,NULL,'{"body":"W1sicmVwbGFjZWQiXSwge30sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.replaced","id":"01a2d008-b408-711d-82a6-b0555a9b3d03","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-b408-711d-82a6-b0555a9b3d03","parent_id":null,"argsrepr":"(''replaced'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"24112418f33a"},"properties":{"correlation_id":"01a2d008-b408-711d-82a6-b0555a9b3d03","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-b40f-75a3-8e04-c236e62acbd4','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,1700000002014,'{"task":"celery_shop.retried","route":"celery:own|celery","id":"01a2d008-b40f-75a3-8e04-c236e62acbd4","key":"retry","keeps_result":true,"shape":"","created":1700000000785,"order":4,"state":"queued","published":1700000002014,"adopted":true,"lease":2000,"attempt":1,"retrying":true,"resend":true}','[1700000000785,"queued",0,""]
[1700000001993,"running",0,""]
[1700000002014,"queued",1,"Retry: Retry in 0s"]
',NULL,NULL,'{"body":"W1sicmV0cnkiXSwgeyJsYXN0IjogdHJ1ZX0sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.retried","id":"01a2d008-b40f-75a3-8e04-c236e62acbd4","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-b40f-75a3-8e04-c236e62acbd4","parent_id":null,"argsrepr":"(''retry'',)","kwargsrepr":"{''last'': True}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"d039b3d5f4e0"},"properties":{"correlation_id":"01a2d008-b40f-75a3-8e04-c236e62acbd4","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('stock','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.parked","route":"celery:own|celery","id":"stock","shape":"cb55bdf86670","needs":[{"limit":"closed:","cost":1000}],"arrival":"e006bfebda104c4494667f5f","digest":"fa93470c","adopted":true,"brief":true,"created":1700000001885,"order":5,"place":6,"lane":true,"state":"waiting"}','[1700000001885,"waiting",0,""]
',NULL,NULL,'{"body":"W1sic3RvY2siXSwge30sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.parked","id":"stock","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"stock","parent_id":null,"argsrepr":"[''stock'']","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"db4840a2426c"},"properties":{"correlation_id":"stock","reply_to":"242462a3-90d4-32ba-a2da-b8b3dbde2e47","priority":0,"delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('noticed','celery:own|celery',NULL,2477600002407,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.parked","route":"celery:own|celery","id":"noticed","shape":"cb55bdf86670","needs":[{"limit":"closed:","cost":1000}],"arrival":"7f82bc69a960d1b326c414cf","digest":"49ed6156","adopted":true,"brief":true,"created":1700000001889,"order":7,"place":8,"state":"cancelled","expires":2477600002407,"notice":true}','[1700000001889,"waiting",0,""]
[1700000002407,"cancelled",0,""]
',NULL,NULL,'{"body":"W1sibm90aWNlZCJdLCB7fSwgeyJjYWxsYmFja3MiOiBudWxsLCAiZXJyYmFja3MiOiBudWxsLCAiY2hhaW4iOiBudWxsLCAiY2hvcmQiOiBudWxsfV0=","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.parked","id":"noticed","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"noticed","parent_id":null,"argsrepr":"[''noticed'']","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"5ede688404e2"},"properties":{"correlation_id":"noticed","reply_to":"242462a3-90d4-32ba-a2da-b8b3dbde2e47","priority":0,"delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('unnoticed','celery:own|celery',NULL,2477600002418,19,'celery:own',NULL,NULL,'{"task":"celery_shop.parked","route":"celery:own|celery","id":"unnoticed","shape":"cb55bdf86670","needs":[{"limit":"closed:","cost":1000}],"arrival":"bc6b0cd26dfb10439ab3ce53","digest":"b6ecad4","adopted":true,"brief":true,"created":1700000001892,"order":9,"place":10,"state":"cancelled","expires":2477600002418,"notice":true}','[1700000001892,"waiting",0,""]
[1700000002418,"cancelled",0,""]
',NULL,NULL,'{"body":"W1sidW5ub3RpY2VkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.parked","id":"unnoticed","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"unnoticed","parent_id":null,"argsrepr":"[''unnoticed'']","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"cfc13cb957af"},"properties":{"correlation_id":"unnoticed","reply_to":"242462a3-90d4-32ba-a2da-b8b3dbde2e47","priority":0,"delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-ba49-73a3-8331-d97d1f2e7c79','celery:own|celery',1700000004380,NULL,NULL,'celery:own',NULL,1700000002380,'{"task":"celery_shop.limited","route":"celery:own|celery","id":"01a2d008-ba49-73a3-8331-d97d1f2e7c79","key":"permitted","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1700000002380,"order":11,"place":12,"permit":true,"released":true,"expires":1700000004380,"state":"queued","published":1700000002380}','[1700000002380,"queued",0,""]
',NULL,NULL,'{"body":"W1sicGVybWl0dGVkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.limited","id":"01a2d008-ba49-73a3-8331-d97d1f2e7c79","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-ba49-73a3-8331-d97d1f2e7c79","parent_id":null,"argsrepr":"(''permitted'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"d6667783abcf"},"properties":{"correlation_id":"01a2d008-ba49-73a3-8331-d97d1f2e7c79","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-ba56-7c0d-8f1f-e51406198161','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,1700000002393,'{"task":"celery_shop.plain","route":"celery:own|celery","id":"01a2d008-ba56-7c0d-8f1f-e51406198161","key":"published","keeps_result":true,"shape":"","created":1700000002393,"order":13,"state":"queued","published":1700000002393}','[1700000002393,"queued",0,""]
',NULL,NULL,'{"body":"W1sicHVibGlzaGVkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.plain","id":"01a2d008-ba56-7c0d-8f1f-e51406198161","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-ba56-7c0d-8f1f-e51406198161","parent_id":null,"argsrepr":"(''published'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"e8cafa27264a"},"properties":{"correlation_id":"01a2d008-ba56-7c0d-8f1f-e51406198161","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-ba5a-7a9e-8772-da378530344c','celery:own|celery',NULL,2477600002405,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.plain","route":"celery:own|celery","id":"01a2d008-ba5a-7a9e-8772-da378530344c","key":"astray","keeps_result":true,"shape":"","created":1700000002397,"order":14,"state":"cancelled","published":1700000002397,"expires":2477600002405,"astray":true}','[1700000002397,"queued",0,""]
[1700000002405,"cancelled",0,""]
',NULL,NULL,'{"body":"W1siYXN0cmF5Il0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.plain","id":"01a2d008-ba5a-7a9e-8772-da378530344c","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-ba5a-7a9e-8772-da378530344c","parent_id":null,"argsrepr":"(''astray'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"290bdddd9650"},"properties":{"correlation_id":"01a2d008-ba5a-7a9e-8772-da378530344c","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-ba64-74e6-8495-e44b9313b720','celery:own|celery',NULL,NULL,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.parked","route":"celery:own|celery","id":"01a2d008-ba64-74e6-8495-e44b9313b720","key":"parked","keeps_result":true,"shape":"cb55bdf86670","needs":[{"limit":"closed:","cost":1000}],"created":1700000002406,"order":15,"place":16,"lane":true,"state":"waiting"}','[1700000002406,"waiting",0,""]
',NULL,NULL,'{"body":"W1sicGFya2VkIl0sIHt9LCB7ImNhbGxiYWNrcyI6IG51bGwsICJlcnJiYWNrcyI6IG51bGwsICJjaGFpbiI6IG51bGwsICJjaG9yZCI6IG51bGx9XQ==","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.parked","id":"01a2d008-ba64-74e6-8495-e44b9313b720","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-ba64-74e6-8495-e44b9313b720","parent_id":null,"argsrepr":"(''parked'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"99c89f850b5d"},"properties":{"correlation_id":"01a2d008-ba64-74e6-8495-e44b9313b720","reply_to":"","delivery_mode":2},"retries":0}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-ba6f-74b0-8af6-1d94debb669e','celery:own|celery',1700003602418,NULL,NULL,'celery:own',NULL,NULL,'{"task":"celery_shop.plain","route":"celery:own|celery","id":"01a2d008-ba6f-74b0-8af6-1d94debb669e","key":"deferred","keeps_result":true,"shape":"","created":1700000002418,"order":18,"due":1700003602418,"state":"scheduled"}','[1700000002418,"scheduled",0,""]
',NULL,NULL,'{"body":"W1siZGVmZXJyZWQiXSwge30sIHsiY2FsbGJhY2tzIjogbnVsbCwgImVycmJhY2tzIjogbnVsbCwgImNoYWluIjogbnVsbCwgImNob3JkIjogbnVsbH1d","content_type":"application/json","content_encoding":"utf-8","headers":{"lang":"py","task":"celery_shop.plain","id":"01a2d008-ba6f-74b0-8af6-1d94debb669e","shadow":null,"eta":null,"expires":null,"group":null,"group_index":null,"retries":0,"timelimit":[null,null],"root_id":"01a2d008-ba6f-74b0-8af6-1d94debb669e","parent_id":null,"argsrepr":"(''deferred'',)","kwargsrepr":"{}","origin":"gen13032@shop","ignore_result":false,"replaced_task_nesting":0,"stamped_headers":null,"stamps":{},"later_birth":"5ae220378181"},"properties":{"correlation_id":"01a2d008-ba6f-74b0-8af6-1d94debb669e","reply_to":"","delivery_mode":2},"retries":0}',NULL);
CREATE TABLE later_journals (key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (key, name));
CREATE TABLE later_lanes (
    lane TEXT NOT NULL,
    rank INTEGER NOT NULL,
    job  TEXT NOT NULL,
    PRIMARY KEY (lane, rank)
) WITHOUT ROWID;
INSERT INTO "later_lanes" VALUES('=closed:
celery:own|celery',6,'stock');
INSERT INTO "later_lanes" VALUES('=closed:
celery:own|celery',16,'01a2d008-ba64-74e6-8495-e44b9313b720');
CREATE TABLE later_limits (
    id     TEXT PRIMARY KEY,
    due    INTEGER,            -- when the first in its line may go
    idle   INTEGER,            -- when it may have nothing left to remember
    record TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_limits" VALUES('api:',NULL,NULL,'{"id":"api:","room":"api","held":1000,"permits":1,"span":1000}');
INSERT INTO "later_limits" VALUES('closed:',NULL,NULL,'{"id":"closed:","room":"closed","waiting":2,"backlog":2000,"standing":1,"span":1000}');
INSERT INTO "later_limits" VALUES('|celery:own|celery',NULL,NULL,'{"id":"|celery:own|celery","running":1}');
CREATE TABLE later_meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "later_meta" VALUES('id','20226f578581');
INSERT INTO "later_meta" VALUES('resumed',1700000001881);
INSERT INTO "later_meta" VALUES('sequence',19);
INSERT INTO "later_meta" VALUES('ticked',1700000002410);
CREATE TABLE later_parked (
    scope TEXT NOT NULL,
    place INTEGER NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (scope, place)
) WITHOUT ROWID;
INSERT INTO "later_parked" VALUES('closed:',6,1700000001885);
INSERT INTO "later_parked" VALUES('closed:',16,1700000002406);
CREATE TABLE later_places (
    party  TEXT PRIMARY KEY,
    line   TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    moves  INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_places" VALUES('+closed:
celery:own|celery','closed:',6,0);
INSERT INTO "later_places" VALUES('=closed:
celery:own|celery','+closed:
celery:own|celery',6,0);
CREATE TABLE later_results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL UNIQUE,
    expires INTEGER,
    value BLOB NOT NULL
);
INSERT INTO "later_results" VALUES(1,X'63656C6572792D7461736B2D6D6574612D726573756C74',NULL,X'7B22737461747573223A202253554343455353222C2022726573756C74223A2022726573756C74222C202274726163656261636B223A206E756C6C2C20226368696C6472656E223A205B5D2C2022646174655F646F6E65223A2022323032372D30312D30315430363A35363A30322E3137333739312B30303A3030222C20227461736B5F6964223A2022726573756C74227D');
INSERT INTO "later_results" VALUES(2,X'63656C6572792D7461736B2D6D6574612D30316132643030382D623366382D373662302D383930362D363734616131333563316638',NULL,X'7B22737461747573223A202253554343455353222C2022726573756C74223A2022646F6E65222C202274726163656261636B223A206E756C6C2C20226368696C6472656E223A205B5D2C2022646174655F646F6E65223A2022323032372D30312D30315430363A35363A30322E3139313838362B30303A3030222C20227461736B5F6964223A202230316132643030382D623366382D373662302D383930362D363734616131333563316638227D');
INSERT INTO "later_results" VALUES(3,X'63656C6572792D7461736B2D6D6574612D30316132643030382D623430332D373237382D386233612D663731373233653235373136',NULL,X'7B22737461747573223A20225245545259222C2022726573756C74223A206E756C6C2C202274726163656261636B223A202254726163656261636B20286D6F737420726563656E742063616C6C206C617374293A5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F74726163652E70795C222C206C696E65203536342C20696E2074726163655F7461736B5C6E2020202052203D2072657476616C203D2066756E282A617267732C202A2A6B7761726773295C6E20202020202020202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F74726163652E70795C222C206C696E65203838332C20696E205F5F70726F7465637465645F63616C6C5F5F5C6E2020202072657475726E2073656C662E72756E282A617267732C202A2A6B7761726773295C6E20202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F6F6C642F6C617465725F63656C6572792F7461736B732E70795C222C206C696E65203135312C20696E2072756E5C6E2020202072657475726E20626F6479282A617267732C202A2A6B7761726773295C6E20202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F6F6C642F6C617465725F63656C6572792F7461736B732E70795C222C206C696E65203133352C20696E2072756E5C6E20202020726571756573742E6C617465725F76616C7565203D2076616C7565203D20626F6479282A726576697665642861726773292C202A2A6B7761726773295C6E202020202020202020202020202020202020202020202020202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F77742F6D6967726174652F74657374732F757067726164652F70726F6772616D732F63656C6572795F73686F702E70795C222C206C696E652033372C20696E20726574726965645C6E2020202072616973652073656C662E726574727928636F756E74646F776E3D302C202A2A6F7074696F6E73295C6E202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F7461736B2E70795C222C206C696E65203936332C20696E2072657472795C6E202020207261697365207265745C6E63656C6572792E657863657074696F6E732E52657472793A20526574727920696E2030735C6E222C20226368696C6472656E223A205B5B5B2230316132643030382D623430332D373237382D386233612D663731373233653235373136222C206E756C6C5D2C206E756C6C5D5D2C2022646174655F646F6E65223A206E756C6C2C20227461736B5F6964223A202230316132643030382D623430332D373237382D386233612D663731373233653235373136227D');
INSERT INTO "later_results" VALUES(4,X'63656C6572792D7461736B2D6D6574612D30316132643030382D623430662D373561332D386530342D633233366536326163626434',NULL,X'7B22737461747573223A20225245545259222C2022726573756C74223A206E756C6C2C202274726163656261636B223A202254726163656261636B20286D6F737420726563656E742063616C6C206C617374293A5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F74726163652E70795C222C206C696E65203536342C20696E2074726163655F7461736B5C6E2020202052203D2072657476616C203D2066756E282A617267732C202A2A6B7761726773295C6E20202020202020202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F74726163652E70795C222C206C696E65203838332C20696E205F5F70726F7465637465645F63616C6C5F5F5C6E2020202072657475726E2073656C662E72756E282A617267732C202A2A6B7761726773295C6E20202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F6F6C642F6C617465725F63656C6572792F7461736B732E70795C222C206C696E65203135312C20696E2072756E5C6E2020202072657475726E20626F6479282A617267732C202A2A6B7761726773295C6E20202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F6F6C642F6C617465725F63656C6572792F7461736B732E70795C222C206C696E65203133352C20696E2072756E5C6E20202020726571756573742E6C617465725F76616C7565203D2076616C7565203D20626F6479282A726576697665642861726773292C202A2A6B7761726773295C6E202020202020202020202020202020202020202020202020202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F77742F6D6967726174652F74657374732F757067726164652F70726F6772616D732F63656C6572795F73686F702E70795C222C206C696E652033372C20696E20726574726965645C6E2020202072616973652073656C662E726574727928636F756E74646F776E3D302C202A2A6F7074696F6E73295C6E202020202020202020205E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5E5C6E202046696C65205C222F746D702F76656E762F6C69622F707974686F6E332E31312F736974652D7061636B616765732F63656C6572792F6170702F7461736B2E70795C222C206C696E65203936332C20696E2072657472795C6E202020207261697365207265745C6E63656C6572792E657863657074696F6E732E52657472793A20526574727920696E2030735C6E222C20226368696C6472656E223A205B5B5B2230316132643030382D623430662D373561332D386530342D633233366536326163626434222C206E756C6C5D2C206E756C6C5D5D2C2022646174655F646F6E65223A206E756C6C2C20227461736B5F6964223A202230316132643030382D623430662D373561332D386530342D633233366536326163626434227D');
CREATE TABLE later_rooms (
    name    TEXT PRIMARY KEY,
    expires INTEGER,           -- when its first definition lapses
    rescan  TEXT,              -- how far its limits have been woken since it changed
    record  TEXT NOT NULL      -- JSON: rooms/sqlite/records.py
) WITHOUT ROWID;
INSERT INTO "later_rooms" VALUES('api',1700000004860,NULL,'{"name":"api","rules":{"100 in 1s (sliding)":{"times":100000,"period":1000,"window":"sliding","keyed":false,"id":"100 in 1s (sliding)","expires":1700000004860}}}');
INSERT INTO "later_rooms" VALUES('closed',1700000004860,NULL,'{"name":"closed","rules":{"100 in 1s (sliding)":{"times":100000,"period":1000,"window":"sliding","keyed":false,"id":"100 in 1s (sliding)","expires":1700000004860}},"paused":90000000000000}');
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
CREATE INDEX later_broker_ready ON later_broker_messages (queue, priority DESC, id) WHERE lease IS NULL;
CREATE INDEX later_broker_held ON later_broker_messages (lease) WHERE lease IS NOT NULL;
CREATE INDEX later_results_expiry ON later_results (expires) WHERE expires IS NOT NULL;
CREATE INDEX later_chords_expiry ON later_chords (expires) WHERE expires IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('later_broker_messages',16);
INSERT INTO "sqlite_sequence" VALUES('later_results',4);
COMMIT;
