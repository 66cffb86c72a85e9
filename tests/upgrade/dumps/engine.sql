BEGIN TRANSACTION;
CREATE TABLE later_batch_callbacks (
    uid   TEXT NOT NULL,
    name  TEXT NOT NULL,
    draft TEXT NOT NULL,
    PRIMARY KEY (uid, name)
);
INSERT INTO "later_batch_callbacks" VALUES('23ca63cf-f9c3-42fd-9e87-11688a72e39f','on_success','{"task": "plain", "route": "sim|default", "payload": "{\"args\": [\"batch\", \"callback\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-86e7-754e-8108-02b9cee31c88", "shape": ""}');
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
INSERT INTO "later_batch_members" VALUES('23ca63cf-f9c3-42fd-9e87-11688a72e39f',0,'good','01a2d008-86e8-71f3-89a3-87bca6d33c3c',NULL,'"member"',NULL,NULL);
INSERT INTO "later_batch_members" VALUES('23ca63cf-f9c3-42fd-9e87-11688a72e39f',1,'bad','01a2d008-86e9-7d4b-889d-e02453c80cdd',NULL,NULL,'{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}','{"task":"fragile","route":"sim|default","payload":"{\"args\": [\"rerun\"], \"priority\": 0, \"redelivers\": false}","needs":null,"shape":"","id":"01a2d008-86e9-7d4b-889d-e02453c80cdd","priority":0,"redelivers":false,"tags":null,"key":null,"owner":{"kind":"member","id":"batch","uid":"23ca63cf-f9c3-42fd-9e87-11688a72e39f","key":"bad"},"brief":true,"keeps_result":true,"attempt":1,"rerun":true}');
CREATE TABLE later_batch_trash (uid TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE later_batches (
    id          TEXT PRIMARY KEY,
    timer       INTEGER NOT NULL,  -- when it next needs a look
    record      TEXT NOT NULL      -- JSON: batches/record.py
) WITHOUT ROWID;
INSERT INTO "later_batches" VALUES('batch',1802595660000,'{"id":"batch","name":"batch","uid":"23ca63cf-f9c3-42fd-9e87-11688a72e39f","keep":86400000,"keep_unread":2592000000,"created":1800003660000,"total":2,"succeeded":1,"failed":1,"largest":853,"done":true,"expires":1802595660000,"timer":1802595660000,"announced":true}');
CREATE TABLE later_events (
    stream TEXT, position INTEGER, due INTEGER NOT NULL, delayed INTEGER NOT NULL, type TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (stream, position)
) WITHOUT ROWID;
INSERT INTO "later_events" VALUES('events',0,1800003664000,0,'order.paid','[0,1800003664000,1800003664000,"events","order.paid","heard",{},null,null,"shop:12943"]');
INSERT INTO "later_events" VALUES('notes',0,1800003664000,0,'notes','[0,1800003664000,1800003664000,"notes","notes",{"now":1800003664000,"run":"d017c41d-9a64-4d34-939d-f3a031f59b2c","broker":[{"id":"01a2d008-87e1-7877-854b-186f1742e99d","task":"plain","args":["retrying"],"queue":"default","priority":0,"attempt":1,"ticket":{"store":"cbd624e6b9c7","id":"01a2d008-87e1-7877-854b-186f1742e99d","attempt":0,"shape":""},"redelivered":false,"redelivers":false},{"id":"01a2d008-87e6-7bfa-863b-03f69edea9ba","task":"wide","args":["permitted"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"cbd624e6b9c7","id":"01a2d008-87e6-7bfa-863b-03f69edea9ba","attempt":0,"shape":"ad091faf7993"},"redelivered":false,"redelivers":false},{"id":"01a2d008-87e7-7a8b-805b-6b0ad38d7484","task":"plain","args":["published"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"cbd624e6b9c7","id":"01a2d008-87e7-7a8b-805b-6b0ad38d7484","attempt":0,"shape":""},"redelivered":false,"redelivers":false},{"id":"01a2d008-87ea-75ba-815b-ac6164c22aee","task":"plain","args":["astray"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"cbd624e6b9c7","id":"01a2d008-87ea-75ba-815b-ac6164c22aee","attempt":0,"shape":""},"redelivered":false,"redelivers":false}],"schedules":{"hourly":"2027-01-15T10:00:00+00:00","made":"2027-01-15T09:30:00+00:00","plain:46289646c5a9":"2027-01-15T19:00:00+09:00"}},{},null,null,"shop:12943"]');
INSERT INTO "later_events" VALUES('orders',0,1800003664000,0,'order.created','[0,1800003664000,1800003664000,"orders","order.created",0,{},null,null,"shop:12943"]');
INSERT INTO "later_events" VALUES('orders',1,1800003664000,0,'order.created','[1,1800003664000,1800003664000,"orders","order.created",1,{},null,null,"shop:12943"]');
INSERT INTO "later_events" VALUES('orders',2,1800003664000,0,'order.created','[2,1800003664000,1800003664000,"orders","order.created",2,{},null,null,"shop:12943"]');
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
INSERT INTO "later_groups" VALUES('events','listener','{"name": "listener", "position": 0, "pending": 0, "missed": 0, "types": "order.*", "lease": null, "max_deliveries": 0, "task": "hear", "declared": 1800003660000}',1800003660000);
INSERT INTO "later_groups" VALUES('orders','billing','{"name": "billing", "position": 1, "pending": 0, "missed": 0, "types": null, "lease": null, "max_deliveries": null, "task": null, "declared": null}',NULL);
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
INSERT INTO "later_job_keys" VALUES('astray','01a2d008-87ea-75ba-815b-ac6164c22aee');
INSERT INTO "later_job_keys" VALUES('behind-breaker','01a2d008-87cc-75e8-8ecc-f224f0c7fdd0');
INSERT INTO "later_job_keys" VALUES('behind-observation','01a2d008-87df-7455-8a92-aa6eab941d4c');
INSERT INTO "later_job_keys" VALUES('behind-running','01a2d008-87de-7676-8222-62c046c6ae0d');
INSERT INTO "later_job_keys" VALUES('cancelled','01a2d008-87ce-7159-892d-c4c7a614fe4f');
INSERT INTO "later_job_keys" VALUES('deferred','01a2d008-87cd-770f-82c7-c34eaf33ff48');
INSERT INTO "later_job_keys" VALUES('done','01a2d008-86d9-755a-860f-f34af9ef34a2');
INSERT INTO "later_job_keys" VALUES('failed','01a2d008-86db-7b22-8b1a-2e511d44bbb1');
INSERT INTO "later_job_keys" VALUES('journaled','01a2d008-86df-71e6-851b-3797b4c79a1e');
INSERT INTO "later_job_keys" VALUES('lost','01a2d008-87e9-7026-89cc-97380f6e653a');
INSERT INTO "later_job_keys" VALUES('parked-1','01a2d008-87c0-7a1e-8695-a506372cbe06');
INSERT INTO "later_job_keys" VALUES('parked-2','01a2d008-87c2-72c6-8b2a-a651918f7ea8');
INSERT INTO "later_job_keys" VALUES('parked-3','01a2d008-87c4-74ec-8c5f-afda493e79d4');
INSERT INTO "later_job_keys" VALUES('parked-a','01a2d008-87c5-7be9-8be5-c4b48c2c27c5');
INSERT INTO "later_job_keys" VALUES('paused-c','01a2d008-87ca-74a3-81c8-f0d08b6d4497');
INSERT INTO "later_job_keys" VALUES('permitted','01a2d008-87e6-7bfa-863b-03f69edea9ba');
INSERT INTO "later_job_keys" VALUES('published','01a2d008-87e7-7a8b-805b-6b0ad38d7484');
INSERT INTO "later_job_keys" VALUES('retried','01a2d008-870b-7ee4-8f39-dfa50fac5e21');
INSERT INTO "later_job_keys" VALUES('retrying','01a2d008-87e1-7877-854b-186f1742e99d');
INSERT INTO "later_job_keys" VALUES('running','01a2d008-87d9-75b1-87ad-28171b67f080');
INSERT INTO "later_job_keys" VALUES('spent-1','01a2d008-86e0-7a84-89d9-235da5cd10b9');
INSERT INTO "later_job_keys" VALUES('spent-2','01a2d008-86e2-7eb8-8657-0eb04ee4221e');
INSERT INTO "later_job_keys" VALUES('spent-a','01a2d008-86e5-7d9d-86a2-e54e7177ece7');
INSERT INTO "later_job_keys" VALUES('tripped','01a2d008-86dc-7e2e-8aa6-eb87753547f0');
INSERT INTO "later_job_keys" VALUES('unconfirmed','01a2d008-87ed-7407-8154-94496d9dcadd');
INSERT INTO "later_job_keys" VALUES('unpublished','01a2d008-87ec-7c11-8ab4-5346364af8c6');
INSERT INTO "later_job_keys" VALUES('urgent','01a2d008-87c3-79ba-841d-7345474c5b9f');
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
INSERT INTO "later_jobs" VALUES('fcef560f-a741-4779-8bc1-1269f6660767','sim|default',NULL,1800007200000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"fcef560f-a741-4779-8bc1-1269f6660767","brief":true,"shape":"","owner":{"kind":"schedule","id":"hourly","zone":"UTC","at":1800003600000},"created":1800003600000,"order":1,"state":"succeeded","published":1800003600000,"adopted":true,"expires":1800007200000,"lease":30000}','[1800003600000,"queued",0,""]
[1800003600000,"running",0,""]
[1800003600000,"succeeded",0,""]
',NULL,NULL,NULL,NULL);
INSERT INTO "later_jobs" VALUES('ec0a13ac-4969-49c8-92ba-07929173f14c','sim|default',NULL,1800007200000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"ec0a13ac-4969-49c8-92ba-07929173f14c","brief":true,"shape":"","owner":{"kind":"schedule","id":"plain:46289646c5a9","zone":"Asia/Tokyo","at":1800003600000},"created":1800003600000,"order":3,"state":"succeeded","published":1800003600000,"adopted":true,"expires":1800007200000,"lease":30000}','[1800003600000,"queued",0,""]
[1800003600000,"running",0,""]
[1800003600000,"succeeded",0,""]
',NULL,NULL,NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86d9-755a-860f-f34af9ef34a2','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-86d9-755a-860f-f34af9ef34a2","key":"done","keeps_result":true,"shape":"","created":1800003660000,"order":5,"state":"succeeded","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"done"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86db-7b22-8b1a-2e511d44bbb1','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"fragile","route":"sim|default","id":"01a2d008-86db-7b22-8b1a-2e511d44bbb1","key":"failed","keeps_result":true,"shape":"","created":1800003660000,"order":6,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["failed"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86dc-7e2e-8aa6-eb87753547f0','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"flaky","route":"sim|default","id":"01a2d008-86dc-7e2e-8aa6-eb87753547f0","key":"tripped","keeps_result":true,"shape":"915152092922","needs":[{"limit":"flaky:","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":7,"place":8,"expires":1800090060000,"state":"failed","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../plugins/later_plugins/rooms/decorating.py\", line 65, in call\n    return function(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 21, in <lambda>\n    sim.task(self.flaky, name=\"flaky\", body=lambda value: self.fragile(value))\n                                                          ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["tripped"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86df-71e6-851b-3797b4c79a1e','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"journaled","route":"sim|default","id":"01a2d008-86df-71e6-851b-3797b4c79a1e","key":"journaled","keeps_result":true,"shape":"","created":1800003660000,"order":9,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 25, in <lambda>\n    sim.task(name=\"journaled\", body=lambda value: self.fragile(lp.journal(\"entry\", lambda: self.broken)))\n                                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["journaled"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86e0-7a84-89d9-235da5cd10b9','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"01a2d008-86e0-7a84-89d9-235da5cd10b9","key":"spent-1","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":10,"place":11,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-1"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86e2-7eb8-8657-0eb04ee4221e','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"01a2d008-86e2-7eb8-8657-0eb04ee4221e","key":"spent-2","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000,"charge":2,"settled":false}],"created":1800003660000,"order":12,"place":13,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-2"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86e5-7d9d-86a2-e54e7177ece7','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"tenants","route":"sim|default","id":"01a2d008-86e5-7d9d-86a2-e54e7177ece7","key":"spent-a","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:a","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":14,"place":15,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-a"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86e8-71f3-89a3-87bca6d33c3c','sim|default',NULL,1800007260000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-86e8-71f3-89a3-87bca6d33c3c","keeps_result":true,"brief":true,"shape":"","owner":{"kind":"member","id":"batch","uid":"23ca63cf-f9c3-42fd-9e87-11688a72e39f","key":"good"},"created":1800003660000,"order":16,"state":"succeeded","published":1800003660000,"adopted":true,"expires":1800007260000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"member"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-86e9-7d4b-889d-e02453c80cdd','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"fragile","route":"sim|default","id":"01a2d008-86e9-7d4b-889d-e02453c80cdd","keeps_result":true,"brief":true,"shape":"","owner":{"kind":"member","id":"batch","uid":"23ca63cf-f9c3-42fd-9e87-11688a72e39f","key":"bad"},"created":1800003660000,"order":17,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["rerun"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c-0','sim|default',NULL,1800007260000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"d017c41d-9a64-4d34-939d-f3a031f59b2c-0","owner":{"kind":"step","id":"d017c41d-9a64-4d34-939d-f3a031f59b2c","place":0,"key":"first"},"keeps_result":true,"brief":true,"shape":"","created":1800003660000,"order":18,"state":"succeeded","published":1800003660000,"redelivers":true,"adopted":true,"expires":1800007260000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"step-1"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-870b-7ee4-8f39-dfa50fac5e21','sim|default',NULL,1800090060000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-870b-7ee4-8f39-dfa50fac5e21","key":"retried","keeps_result":true,"shape":"","created":1800003660000,"order":19,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000,"attempt":30,"arrival":"0603556f2259c512f56af387","expires":1800090060000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"queued",1,""]
[1800003660000,"queued",1,""]
[1800003660000,"running",1,""]
[1800003660000,"queued",2,""]
[1800003660000,"queued",2,""]
[1800003660000,"running",2,""]
[1800003660000,"queued",3,""]
[1800003660000,"queued",3,""]
[1800003660000,"running",3,""]
[1800003660000,"queued",4,""]
[1800003660000,"queued",4,""]
[1800003660000,"running",4,""]
[1800003660000,"queued",5,""]
[1800003660000,"queued",5,""]
[1800003660000,"running",5,""]
[1800003660000,"queued",6,""]
[1800003660000,"queued",6,""]
[1800003660000,"running",6,""]
[1800003660000,"queued",7,""]
[1800003660000,"queued",7,""]
[1800003660000,"running",7,""]
[1800003660000,"queued",8,""]
[1800003660000,"queued",8,""]
[1800003660000,"running",8,""]
[1800003660000,"queued",9,""]
[1800003660000,"queued",9,""]
[1800003660000,"running",9,""]
[1800003660000,"queued",10,""]
[1800003660000,"queued",10,""]
[1800003660000,"running",10,""]
[1800003660000,"queued",11,""]
[1800003660000,"queued",11,""]
[1800003660000,"running",11,""]
[1800003660000,"queued",12,""]
[1800003660000,"queued",12,""]
[1800003660000,"running",12,""]
[1800003660000,"queued",13,""]
[1800003660000,"queued",13,""]
[1800003660000,"running",13,""]
[1800003660000,"queued",14,""]
[1800003660000,"queued",14,""]
[1800003660000,"running",14,""]
[1800003660000,"queued",15,""]
[1800003660000,"queued",15,""]
[1800003660000,"running",15,""]
[1800003660000,"queued",16,""]
[1800003660000,"queued",16,""]
[1800003660000,"running",16,""]
[1800003660000,"queued",17,""]
[1800003660000,"queued",17,""]
[1800003660000,"running",17,""]
[1800003660000,"queued",18,""]
[1800003660000,"queued",18,""]
[1800003660000,"running",18,""]
[1800003660000,"queued",19,""]
[1800003660000,"queued",19,""]
[1800003660000,"running",19,""]
[1800003660000,"queued",20,""]
[1800003660000,"queued",20,""]
[1800003660000,"running",20,""]
[1800003660000,"queued",21,""]
[1800003660000,"queued",21,""]
[1800003660000,"running",21,""]
[1800003660000,"queued",22,""]
[1800003660000,"queued",22,""]
[1800003660000,"running",22,""]
[1800003660000,"queued",23,""]
[1800003660000,"queued",23,""]
[1800003660000,"running",23,""]
[1800003660000,"queued",24,""]
[1800003660000,"queued",24,""]
[1800003660000,"running",24,""]
[1800003660000,"queued",25,""]
[1800003660000,"queued",25,""]
[1800003660000,"running",25,""]
[1800003660000,"queued",26,""]
[1800003660000,"queued",26,""]
[1800003660000,"running",26,""]
[1800003660000,"queued",27,""]
[1800003660000,"queued",27,""]
[1800003660000,"running",27,""]
[1800003660000,"queued",28,""]
[1800003660000,"queued",28,""]
[1800003660000,"running",28,""]
[1800003660000,"queued",29,""]
[1800003660000,"queued",29,""]
[1800003660000,"running",29,""]
[1800003660000,"queued",30,""]
[1800003660000,"queued",30,""]
[1800003660000,"running",30,""]
[1800003660000,"succeeded",30,""]
',NULL,'"retried"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87c0-7a1e-8695-a506372cbe06','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"01a2d008-87c0-7a1e-8695-a506372cbe06","key":"parked-1","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003660000,"order":20,"place":21,"lane":true,"state":"waiting"}','[1800003660000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-1"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87c2-72c6-8b2a-a651918f7ea8','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"01a2d008-87c2-72c6-8b2a-a651918f7ea8","key":"parked-2","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003661000,"order":22,"place":23,"lane":true,"state":"waiting"}','[1800003661000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-2"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87c3-79ba-841d-7345474c5b9f','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","priority":5,"id":"01a2d008-87c3-79ba-841d-7345474c5b9f","key":"urgent","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003662000,"order":24,"place":25,"lane":true,"state":"waiting"}','[1800003662000,"waiting",0,""]
',NULL,NULL,'{"args": ["urgent"], "priority": 5, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87c4-74ec-8c5f-afda493e79d4','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"01a2d008-87c4-74ec-8c5f-afda493e79d4","key":"parked-3","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003663000,"order":26,"place":27,"lane":true,"state":"waiting"}','[1800003663000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-3"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87c5-7be9-8be5-c4b48c2c27c5','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"tenants","route":"sim|default","id":"01a2d008-87c5-7be9-8be5-c4b48c2c27c5","key":"parked-a","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:a","cost":1000}],"created":1800003664000,"order":28,"place":29,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-a", "a"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87ca-74a3-81c8-f0d08b6d4497','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"tenants","route":"sim|default","id":"01a2d008-87ca-74a3-81c8-f0d08b6d4497","key":"paused-c","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:c","cost":1000}],"created":1800003664000,"order":30,"place":31,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["paused-c", "c"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87cc-75e8-8ecc-f224f0c7fdd0','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"flaky","route":"sim|default","id":"01a2d008-87cc-75e8-8ecc-f224f0c7fdd0","key":"behind-breaker","keeps_result":true,"shape":"915152092922","needs":[{"limit":"flaky:","cost":1000}],"created":1800003664000,"order":32,"place":33,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-breaker"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87cd-770f-82c7-c34eaf33ff48','sim|default',1800004864000,NULL,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-87cd-770f-82c7-c34eaf33ff48","key":"deferred","keeps_result":true,"shape":"","created":1800003664000,"order":34,"due":1800004864000,"state":"scheduled"}','[1800003664000,"scheduled",0,""]
',NULL,NULL,'{"args": ["deferred"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87ce-7159-892d-c4c7a614fe4f','sim|default',NULL,1800090064000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-87ce-7159-892d-c4c7a614fe4f","key":"cancelled","keeps_result":true,"shape":"","created":1800003664000,"order":35,"due":1800004864000,"state":"cancelled","expires":1800090064000}','[1800003664000,"scheduled",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["cancelled"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('noticed','sim|default',NULL,1800090064000,53,'sim',NULL,NULL,'{"task":"api","route":"sim|default","id":"noticed","shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"arrival":"fac7901c30aaa121bac072c6","digest":"[\"noticed\"]","adopted":true,"brief":true,"created":1800003664000,"order":36,"place":37,"state":"cancelled","expires":1800090064000,"notice":true}','[1800003664000,"waiting",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["noticed"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87d9-75b1-87ad-28171b67f080','sim|default',1800003694000,NULL,NULL,'sim',NULL,NULL,'{"task":"slots","route":"sim|default","id":"01a2d008-87d9-75b1-87ad-28171b67f080","key":"running","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000,"charge":1,"settled":false}],"created":1800003664000,"order":38,"place":39,"expires":1800003694000,"state":"running","published":1800003664000,"adopted":true,"started":1800003664000,"token":"ed66f4b58f214f5b9ac9d5ed4784bcdb","lease":30000}','[1800003664000,"queued",0,""]
[1800003664000,"running",0,""]
',NULL,NULL,'{"args": ["running"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87de-7676-8222-62c046c6ae0d','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"slots","route":"sim|default","id":"01a2d008-87de-7676-8222-62c046c6ae0d","key":"behind-running","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000}],"created":1800003664000,"order":40,"place":41,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-running"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87df-7455-8a92-aa6eab941d4c','sim|default',NULL,NULL,NULL,'sim',NULL,NULL,'{"task":"slots","route":"sim|default","id":"01a2d008-87df-7455-8a92-aa6eab941d4c","key":"behind-observation","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000}],"created":1800003664000,"order":42,"place":43,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-observation"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87e1-7877-854b-186f1742e99d','sim|default',NULL,NULL,NULL,'sim',NULL,1800003664000,'{"task":"plain","route":"sim|default","id":"01a2d008-87e1-7877-854b-186f1742e99d","key":"retrying","keeps_result":true,"shape":"","created":1800003664000,"order":44,"state":"queued","published":1800003664000,"adopted":true,"lease":30000,"attempt":1,"retrying":true}','[1800003664000,"queued",0,""]
[1800003664000,"running",0,""]
[1800003664000,"queued",1,""]
',NULL,NULL,'{"args": ["retrying"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87e6-7bfa-863b-03f69edea9ba','sim|default',1800003694000,NULL,NULL,'sim',NULL,1800003664000,'{"task":"wide","route":"sim|default","id":"01a2d008-87e6-7bfa-863b-03f69edea9ba","key":"permitted","keeps_result":true,"shape":"ad091faf7993","needs":[{"limit":"wide:","cost":1000}],"created":1800003664000,"order":45,"place":46,"permit":true,"released":true,"expires":1800003694000,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["permitted"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87e7-7a8b-805b-6b0ad38d7484','sim|default',NULL,NULL,NULL,'sim',NULL,1800003664000,'{"task":"plain","route":"sim|default","id":"01a2d008-87e7-7a8b-805b-6b0ad38d7484","key":"published","keeps_result":true,"shape":"","created":1800003664000,"order":47,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["published"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87e9-7026-89cc-97380f6e653a','sim|default',NULL,NULL,NULL,'sim',NULL,1800003664000,'{"task":"plain","route":"sim|default","id":"01a2d008-87e9-7026-89cc-97380f6e653a","key":"lost","keeps_result":true,"shape":"","created":1800003664000,"order":48,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["lost"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87ea-75ba-815b-ac6164c22aee','sim|default',NULL,1802595664000,NULL,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-87ea-75ba-815b-ac6164c22aee","key":"astray","keeps_result":true,"shape":"","created":1800003664000,"order":49,"state":"cancelled","published":1800003664000,"expires":1802595664000,"astray":true}','[1800003664000,"queued",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["astray"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87ec-7c11-8ab4-5346364af8c6','sim|default',NULL,NULL,51,'sim',NULL,NULL,'{"task":"plain","route":"sim|default","id":"01a2d008-87ec-7c11-8ab4-5346364af8c6","key":"unpublished","shape":"","created":1800003664000,"order":50,"state":"queued"}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["unpublished"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-87ed-7407-8154-94496d9dcadd','sim|default',NULL,NULL,NULL,'sim',1800003694000,1800003664000,'{"task":"plain","route":"sim|default","id":"01a2d008-87ed-7407-8154-94496d9dcadd","key":"unconfirmed","shape":"","created":1800003664000,"order":52,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["unconfirmed"], "priority": 0, "redelivers": false}',NULL);
CREATE TABLE later_journals (key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (key, name));
INSERT INTO "later_journals" VALUES('01a2d008-86df-71e6-851b-3797b4c79a1e','entry','true');
INSERT INTO "later_journals" VALUES('01a2d008-86df-71e6-851b-3797b4c79a1e','','{"keep": 2592000000, "job": "01a2d008-86df-71e6-851b-3797b4c79a1e"}');
CREATE TABLE later_lanes (
    lane TEXT NOT NULL,
    rank INTEGER NOT NULL,
    job  TEXT NOT NULL,
    PRIMARY KEY (lane, rank)
) WITHOUT ROWID;
INSERT INTO "later_lanes" VALUES('=api:
sim|default',-4999999999975,'01a2d008-87c3-79ba-841d-7345474c5b9f');
INSERT INTO "later_lanes" VALUES('=api:
sim|default',21,'01a2d008-87c0-7a1e-8695-a506372cbe06');
INSERT INTO "later_lanes" VALUES('=api:
sim|default',23,'01a2d008-87c2-72c6-8b2a-a651918f7ea8');
INSERT INTO "later_lanes" VALUES('=api:
sim|default',27,'01a2d008-87c4-74ec-8c5f-afda493e79d4');
INSERT INTO "later_lanes" VALUES('=flaky:
sim|default',33,'01a2d008-87cc-75e8-8ecc-f224f0c7fdd0');
INSERT INTO "later_lanes" VALUES('=slots:
sim|default',41,'01a2d008-87de-7676-8222-62c046c6ae0d');
INSERT INTO "later_lanes" VALUES('=slots:
sim|default',43,'01a2d008-87df-7455-8a92-aa6eab941d4c');
INSERT INTO "later_lanes" VALUES('=tenants:a
sim|default',29,'01a2d008-87c5-7be9-8be5-c4b48c2c27c5');
INSERT INTO "later_lanes" VALUES('=tenants:c
sim|default',31,'01a2d008-87ca-74a3-81c8-f0d08b6d4497');
CREATE TABLE later_limits (
    id     TEXT PRIMARY KEY,
    due    INTEGER,            -- when the first in its line may go
    idle   INTEGER,            -- when it may have nothing left to remember
    record TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_limits" VALUES('api:',1800004260000,NULL,'{"id":"api:","room":"api","waiting":4,"backlog":4000,"standing":1,"due":1800004260000,"total":2000,"entries":1,"oldest":1800003660000,"newest":1800003660000,"span":600000,"charges":2,"since":1800003660000,"keep":1800004260000}');
INSERT INTO "later_limits" VALUES('flaky:',1800007260000,NULL,'{"id":"flaky:","room":"flaky","waiting":1,"backlog":1000,"standing":1,"due":1800007260000,"total":1000,"entries":1,"oldest":1800003660000,"newest":1800003660000,"span":60000,"charges":1,"since":1800003660000,"keep":1800003720000,"failures":1,"remember":1800010860000,"open":1800007260000}');
INSERT INTO "later_limits" VALUES('slots:',NULL,NULL,'{"id":"slots:","room":"slots","running":1,"waiting":2,"backlog":2000,"standing":1,"charges":1,"since":1800003664000,"observed":[{"remaining":1000,"expires":1800010864000,"charges":1}]}');
INSERT INTO "later_limits" VALUES('tenants:a',1800004260000,NULL,'{"id":"tenants:a","room":"tenants","waiting":1,"backlog":1000,"standing":1,"due":1800004260000,"total":1000,"entries":1,"oldest":1800003660000,"newest":1800003660000,"span":600000,"charges":1,"since":1800003660000,"keep":1800004260000,"meters":{"bucket:600000:1000":{"used":993.3333333333334,"time":1800003664000,"rate":0.0016666666666666668,"lows":[[1,0.0]]}}}');
INSERT INTO "later_limits" VALUES('tenants:b',NULL,NULL,'{"id":"tenants:b","room":"tenants","override":{"times":7000}}');
INSERT INTO "later_limits" VALUES('tenants:c',1800014464000,NULL,'{"id":"tenants:c","room":"tenants","paused":1800014464000,"waiting":1,"backlog":1000,"standing":1,"due":1800014464000,"span":600000,"meters":{"bucket:600000:1000":{"used":0.0,"time":1800003664000,"rate":0.0016666666666666668,"lows":[[1,0]]}}}');
INSERT INTO "later_limits" VALUES('wide:',NULL,NULL,'{"id":"wide:","room":"wide","held":1000,"permits":1,"span":60000}');
INSERT INTO "later_limits" VALUES('|sim|default',NULL,NULL,'{"id":"|sim|default","running":1}');
CREATE TABLE later_meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "later_meta" VALUES('id','cbd624e6b9c7');
INSERT INTO "later_meta" VALUES('resumed',1800000000000);
INSERT INTO "later_meta" VALUES('sequence',53);
INSERT INTO "later_meta" VALUES('ticked',1800003664000);
CREATE TABLE later_parked (
    scope TEXT NOT NULL,
    place INTEGER NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (scope, place)
) WITHOUT ROWID;
INSERT INTO "later_parked" VALUES('api:',21,1800003660000);
INSERT INTO "later_parked" VALUES('api:',23,1800003661000);
INSERT INTO "later_parked" VALUES('api:',25,1800003662000);
INSERT INTO "later_parked" VALUES('api:',27,1800003663000);
INSERT INTO "later_parked" VALUES('flaky:',33,1800003664000);
INSERT INTO "later_parked" VALUES('slots:',41,1800003664000);
INSERT INTO "later_parked" VALUES('slots:',43,1800003664000);
INSERT INTO "later_parked" VALUES('tenants',29,1800003664000);
INSERT INTO "later_parked" VALUES('tenants',31,1800003664000);
INSERT INTO "later_parked" VALUES('tenants:a',29,1800003664000);
INSERT INTO "later_parked" VALUES('tenants:c',31,1800003664000);
CREATE TABLE later_places (
    party  TEXT PRIMARY KEY,
    line   TEXT NOT NULL,
    ticket INTEGER NOT NULL,
    moves  INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "later_places" VALUES('+api:
sim|default','api:',21,0);
INSERT INTO "later_places" VALUES('+flaky:
sim|default','flaky:',33,0);
INSERT INTO "later_places" VALUES('+slots:
sim|default','slots:',41,0);
INSERT INTO "later_places" VALUES('=api:
sim|default','+api:
sim|default',21,0);
INSERT INTO "later_places" VALUES('=flaky:
sim|default','+flaky:
sim|default',33,0);
INSERT INTO "later_places" VALUES('=slots:
sim|default','+slots:
sim|default',41,0);
INSERT INTO "later_places" VALUES('=tenants:a
sim|default','tenants:a',29,0);
INSERT INTO "later_places" VALUES('=tenants:c
sim|default','tenants:c',31,0);
CREATE TABLE later_rooms (
    name    TEXT PRIMARY KEY,
    expires INTEGER,           -- when its first definition lapses
    rescan  TEXT,              -- how far its limits have been woken since it changed
    record  TEXT NOT NULL      -- JSON: rooms/sqlite/records.py
) WITHOUT ROWID;
INSERT INTO "later_rooms" VALUES('api',1800003705000,NULL,'{"name":"api","rules":{"2 in 10m (sliding)":{"times":2000,"period":600000,"window":"sliding","keyed":false,"id":"2 in 10m (sliding)","expires":1800003705000}}}');
INSERT INTO "later_rooms" VALUES('flaky',1800003705000,NULL,'{"name":"flaky","rules":{"100 in 1m (sliding), held 1h after 1 failures":{"times":100000,"period":60000,"window":"sliding","keyed":false,"failures":1,"cooldown":3600000,"id":"100 in 1m (sliding), held 1h after 1 failures","expires":1800003705000}}}');
INSERT INTO "later_rooms" VALUES('slots',1800003705000,NULL,'{"name":"slots","rules":{"1 at once":{"concurrency":1,"window":"sliding","keyed":false,"id":"1 at once","expires":1800003705000}},"running":1}');
INSERT INTO "later_rooms" VALUES('tenants',1800003705000,NULL,'{"name":"tenants","rules":{"1 in 10m (bucket of 1), per key":{"times":1000,"burst":1000,"period":600000,"window":"bucket","keyed":true,"id":"1 in 10m (bucket of 1), per key","expires":1800003705000}}}');
INSERT INTO "later_rooms" VALUES('wide',1800003705000,NULL,'{"name":"wide","rules":{"100 in 1m (sliding)":{"times":100000,"period":60000,"window":"sliding","keyed":false,"id":"100 in 1m (sliding)","expires":1800003705000}}}');
CREATE TABLE later_run_chores (run TEXT NOT NULL, chore TEXT NOT NULL, place INTEGER NOT NULL);
CREATE TABLE later_run_parts (run TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (run, name));
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','graph','{"names":["first","second"],"parents":[[],[0]]}');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','draft:1','{"task":"plain","route":"sim|default","payload":"{\"args\": [\"step-2\"], \"priority\": 0, \"redelivers\": false}","priority":0,"id":"d017c41d-9a64-4d34-939d-f3a031f59b2c-1","owner":{"kind":"step","id":"d017c41d-9a64-4d34-939d-f3a031f59b2c","place":1,"key":"second"},"keeps_result":true,"brief":true,"shape":""}');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','below:0','[1]');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','all','[0,1]');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','roots','[0]');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','waiters:go','[1]');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','inputs','{}');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','step:0','{"place":0,"left":0,"state":"succeeded","ready":1800003660000,"ended":1800003660000,"attempt":1}');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','result:0','"step-1"');
INSERT INTO "later_run_parts" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','step:1','{"place":1,"left":0,"state":"awaiting","wait_for":"go","ready":1800003660000}');
CREATE TABLE later_runs (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL       -- JSON: the fields of workflows/record.py, which also lists the parts
);
INSERT INTO "later_runs" VALUES('d017c41d-9a64-4d34-939d-f3a031f59b2c','{"id":"d017c41d-9a64-4d34-939d-f3a031f59b2c","name":"flow","total":2,"keep":2592000000,"created":1800003660000,"live":1,"succeeded":1}');
CREATE TABLE later_schedules (
    id     TEXT NOT NULL PRIMARY KEY,
    broker TEXT NOT NULL,
    due    INTEGER,        -- the next occurrence of an unpaused schedule that was made at run time
    stamp  TEXT NOT NULL,  -- changes at every write
    record TEXT NOT NULL,  -- JSON: the fields of schedule/record.py
    draft  TEXT            -- JSON: the job to run, unless workers declare it
);
INSERT INTO "later_schedules" VALUES('hourly sim','sim',NULL,'f617a6d970704f78','{"terms":{"name":"hourly","broker":"sim","queue":"default","task":"plain","rule":{"format":1,"every":3600000,"offset":0},"missed":"once","overlap":true},"next":1800007200000,"paused":false,"last":1800003600000,"last_job":"fcef560f-a741-4779-8bc1-1269f6660767","versions":{"c2ace7fb3d9c":1800003690000},"stamp":"f617a6d970704f78"}',NULL);
INSERT INTO "later_schedules" VALUES('plain%3A46289646c5a9 sim','sim',NULL,'e31b0cb70f734f79','{"terms":{"name":"plain:46289646c5a9","broker":"sim","queue":"default","task":"plain","rule":{"format":1,"months":[],"monthdays":[],"weekdays":[],"both":false,"times":[{"hours":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23],"minutes":[0]}],"fixed":false,"timezone":"Asia/Tokyo"},"missed":"once","overlap":true},"next":1800007200000,"paused":false,"last":1800003600000,"last_job":"ec0a13ac-4969-49c8-92ba-07929173f14c","versions":{"f8949cffb943":1800003690000},"stamp":"e31b0cb70f734f79"}',NULL);
INSERT INTO "later_schedules" VALUES('made sim','sim',1800005400000,'8540ad6c7765424b','{"terms":{"name":"made","broker":"sim","queue":"default","task":"plain","rule":{"format":1,"every":1800000,"offset":0},"missed":"once","overlap":true},"next":1800005400000,"paused":false,"last":null,"last_job":null,"versions":{},"stamp":"8540ad6c7765424b"}','{"task": "plain", "route": "sim|default", "payload": "{\"args\": [\"made\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-87d0-7ec6-81d9-25c66f388949", "brief": true, "shape": ""}');
INSERT INTO "later_schedules" VALUES('paused sim','sim',NULL,'1d3e34fffcd0422f','{"terms":{"name":"paused","broker":"sim","queue":"default","task":"plain","rule":{"format":1,"every":1800000,"offset":0},"missed":"once","overlap":true},"next":1800005400000,"paused":true,"last":null,"last_job":null,"versions":{},"stamp":"1d3e34fffcd0422f"}','{"task": "plain", "route": "sim|default", "payload": "{\"args\": [\"paused\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-87d1-7c01-8913-5729f6a2c25f", "brief": true, "shape": ""}');
CREATE TABLE later_starts (
    limit_id TEXT NOT NULL,
    time     INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    PRIMARY KEY (limit_id, time)
) WITHOUT ROWID;
INSERT INTO "later_starts" VALUES('api:',1800003660000,2000);
INSERT INTO "later_starts" VALUES('flaky:',1800003660000,1000);
INSERT INTO "later_starts" VALUES('tenants:a',1800003660000,1000);
CREATE TABLE later_stream_schemas (stream TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (stream, name));
CREATE TABLE later_streams (name TEXT PRIMARY KEY, record TEXT NOT NULL, trim_at INTEGER) WITHOUT ROWID;
INSERT INTO "later_streams" VALUES('events','{"name": "events", "first": 0, "next": 1, "largest": 85, "version": "", "subscriptions": 1, "retention": 604800000, "max_events": null, "force_after": 2592000000, "trim_at": 1800608464000, "held_by": null}',1800608464000);
INSERT INTO "later_streams" VALUES('notes','{"name": "notes", "first": 0, "next": 1, "largest": 1351, "version": "", "subscriptions": 0, "retention": null, "max_events": null, "force_after": null, "trim_at": null, "held_by": null}',NULL);
INSERT INTO "later_streams" VALUES('orders','{"name": "orders", "first": 0, "next": 3, "largest": 82, "version": "", "subscriptions": 0, "retention": null, "max_events": null, "force_after": null, "trim_at": null, "held_by": null}',NULL);
CREATE TABLE later_workers (
    route   TEXT NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    expires INTEGER NOT NULL,
    PRIMARY KEY (route, id)
) WITHOUT ROWID;
INSERT INTO "later_workers" VALUES('sim|default','c3dfdaf0f0e747f1b5f2b15b5333deaa','sim',1800003690000);
CREATE TABLE later_workflow_timers (name TEXT PRIMARY KEY, due INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "later_workflow_timers" VALUES('journal:01a2d008-86df-71e6-851b-3797b4c79a1e',1802595660000);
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
