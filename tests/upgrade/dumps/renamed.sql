BEGIN TRANSACTION;
CREATE TABLE later_batch_callbacks (
    uid   TEXT NOT NULL,
    name  TEXT NOT NULL,
    draft TEXT NOT NULL,
    PRIMARY KEY (uid, name)
);
INSERT INTO "later_batch_callbacks" VALUES('ffd0a66a-88d7-4bd9-81c7-e06c11697d93','on_success','{"task": "plain", "route": "celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default", "payload": "{\"args\": [\"batch\", \"callback\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-9e53-7b10-882f-c0f6964489da", "shape": ""}');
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
INSERT INTO "later_batch_members" VALUES('ffd0a66a-88d7-4bd9-81c7-e06c11697d93',0,'good','01a2d008-9e54-7d98-8ab5-89a12dff8004',NULL,'"member"',NULL,NULL);
INSERT INTO "later_batch_members" VALUES('ffd0a66a-88d7-4bd9-81c7-e06c11697d93',1,'bad','01a2d008-9e56-7d72-8d20-cbaea874791a',NULL,NULL,'{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}','{"task":"fragile","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","payload":"{\"args\": [\"rerun\"], \"priority\": 0, \"redelivers\": false}","needs":null,"shape":"","id":"01a2d008-9e56-7d72-8d20-cbaea874791a","priority":0,"redelivers":false,"tags":null,"key":null,"owner":{"kind":"member","id":"batch","uid":"ffd0a66a-88d7-4bd9-81c7-e06c11697d93","key":"bad"},"brief":true,"keeps_result":true,"attempt":1,"rerun":true}');
CREATE TABLE later_batch_trash (uid TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE later_batches (
    id          TEXT PRIMARY KEY,
    timer       INTEGER NOT NULL,  -- when it next needs a look
    record      TEXT NOT NULL      -- JSON: batches/record.py
) WITHOUT ROWID;
INSERT INTO "later_batches" VALUES('batch',1802595660000,'{"id":"batch","name":"batch","uid":"ffd0a66a-88d7-4bd9-81c7-e06c11697d93","keep":86400000,"keep_unread":2592000000,"created":1800003660000,"total":2,"succeeded":1,"failed":1,"largest":853,"done":true,"expires":1802595660000,"timer":1802595660000,"announced":true}');
CREATE TABLE later_events (
    stream TEXT, position INTEGER, due INTEGER NOT NULL, delayed INTEGER NOT NULL, type TEXT NOT NULL, json TEXT NOT NULL,
    PRIMARY KEY (stream, position)
) WITHOUT ROWID;
INSERT INTO "later_events" VALUES('events',0,1800003664000,0,'order.paid','[0,1800003664000,1800003664000,"events","order.paid","heard",{},null,null,"shop:12968"]');
INSERT INTO "later_events" VALUES('notes',0,1800003664000,0,'notes','[0,1800003664000,1800003664000,"notes","notes",{"now":1800003664000,"run":"383dd81b-dae7-4608-9f17-a735d8ab7ce9","broker":[{"id":"01a2d008-9f76-7d7b-8ac1-4d206853d84b","task":"plain","args":["retrying"],"queue":"default","priority":0,"attempt":1,"ticket":{"store":"73bc9ae57d61","id":"01a2d008-9f76-7d7b-8ac1-4d206853d84b","attempt":0,"shape":""},"redelivered":false,"redelivers":false},{"id":"01a2d008-9f7c-7e45-8d2f-6f3e8e5b88be","task":"wide","args":["permitted"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"73bc9ae57d61","id":"01a2d008-9f7c-7e45-8d2f-6f3e8e5b88be","attempt":0,"shape":"ad091faf7993"},"redelivered":false,"redelivers":false},{"id":"01a2d008-9f7e-78bb-854c-163346dc438d","task":"plain","args":["published"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"73bc9ae57d61","id":"01a2d008-9f7e-78bb-854c-163346dc438d","attempt":0,"shape":""},"redelivered":false,"redelivers":false},{"id":"01a2d008-9f86-70a3-8d33-575792f168f6","task":"plain","args":["astray"],"queue":"default","priority":0,"attempt":0,"ticket":{"store":"73bc9ae57d61","id":"01a2d008-9f86-70a3-8d33-575792f168f6","attempt":0,"shape":""},"redelivered":false,"redelivers":false}],"schedules":{"hourly":"2027-01-15T10:00:00+00:00","made":"2027-01-15T09:30:00+00:00","plain:46289646c5a9":"2027-01-15T19:00:00+09:00"}},{},null,null,"shop:12968"]');
INSERT INTO "later_events" VALUES('orders',0,1800003664000,0,'order.created','[0,1800003664000,1800003664000,"orders","order.created",0,{},null,null,"shop:12968"]');
INSERT INTO "later_events" VALUES('orders',1,1800003664000,0,'order.created','[1,1800003664000,1800003664000,"orders","order.created",1,{},null,null,"shop:12968"]');
INSERT INTO "later_events" VALUES('orders',2,1800003664000,0,'order.created','[2,1800003664000,1800003664000,"orders","order.created",2,{},null,null,"shop:12968"]');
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
INSERT INTO "later_job_keys" VALUES('astray','01a2d008-9f86-70a3-8d33-575792f168f6');
INSERT INTO "later_job_keys" VALUES('behind-breaker','01a2d008-9f60-7b23-8ace-b557b92493ef');
INSERT INTO "later_job_keys" VALUES('behind-observation','01a2d008-9f72-757c-8754-5191f8750096');
INSERT INTO "later_job_keys" VALUES('behind-running','01a2d008-9f6e-7d79-8ce2-fbe1428c6d4f');
INSERT INTO "later_job_keys" VALUES('cancelled','01a2d008-9f64-7390-86c0-07c5868d47d8');
INSERT INTO "later_job_keys" VALUES('deferred','01a2d008-9f62-7d8a-8a10-82ac450e374e');
INSERT INTO "later_job_keys" VALUES('done','01a2d008-9e3a-7595-8136-846114b5507f');
INSERT INTO "later_job_keys" VALUES('failed','01a2d008-9e3e-794d-8c36-a9450f8326c7');
INSERT INTO "later_job_keys" VALUES('journaled','01a2d008-9e47-7dfc-8604-b31441236a20');
INSERT INTO "later_job_keys" VALUES('lost','01a2d008-9f81-7a75-8894-d9dc7336cb5e');
INSERT INTO "later_job_keys" VALUES('parked-1','01a2d008-9f4e-77f5-8ba2-a95381d6d18b');
INSERT INTO "later_job_keys" VALUES('parked-2','01a2d008-9f51-7a96-8afe-059f6acb7140');
INSERT INTO "later_job_keys" VALUES('parked-3','01a2d008-9f57-73b8-8ab8-974ee47b4e8a');
INSERT INTO "later_job_keys" VALUES('parked-a','01a2d008-9f5a-71ea-896d-81f96d7f0769');
INSERT INTO "later_job_keys" VALUES('paused-c','01a2d008-9f5e-719c-85a9-bd53eae2b712');
INSERT INTO "later_job_keys" VALUES('permitted','01a2d008-9f7c-7e45-8d2f-6f3e8e5b88be');
INSERT INTO "later_job_keys" VALUES('published','01a2d008-9f7e-78bb-854c-163346dc438d');
INSERT INTO "later_job_keys" VALUES('retried','01a2d008-9e6f-7752-875e-19145b29651d');
INSERT INTO "later_job_keys" VALUES('retrying','01a2d008-9f76-7d7b-8ac1-4d206853d84b');
INSERT INTO "later_job_keys" VALUES('running','01a2d008-9f6c-70d1-865b-2f7cf491b1d9');
INSERT INTO "later_job_keys" VALUES('spent-1','01a2d008-9e48-780d-811c-2dfe329284e2');
INSERT INTO "later_job_keys" VALUES('spent-2','01a2d008-9e4e-7004-8f35-fe6566208e3e');
INSERT INTO "later_job_keys" VALUES('spent-a','01a2d008-9e51-7684-878d-e68d061f34ee');
INSERT INTO "later_job_keys" VALUES('tripped','01a2d008-9e41-7ca4-89a1-2b763ac9ddb1');
INSERT INTO "later_job_keys" VALUES('unconfirmed','01a2d008-9f8e-7c27-899d-a25db5a1eb4e');
INSERT INTO "later_job_keys" VALUES('unpublished','01a2d008-9f8a-75e6-8faf-bafd6783d04a');
INSERT INTO "later_job_keys" VALUES('urgent','01a2d008-9f53-713b-8af7-573eb0138cb5');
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
INSERT INTO "later_jobs" VALUES('cca0f46b-f225-4a13-b5ad-f38d170cd08c','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800007200000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"cca0f46b-f225-4a13-b5ad-f38d170cd08c","brief":true,"shape":"","owner":{"kind":"schedule","id":"hourly","zone":"UTC","at":1800003600000},"created":1800003600000,"order":1,"state":"succeeded","published":1800003600000,"adopted":true,"expires":1800007200000,"lease":30000}','[1800003600000,"queued",0,""]
[1800003600000,"running",0,""]
[1800003600000,"succeeded",0,""]
',NULL,NULL,NULL,NULL);
INSERT INTO "later_jobs" VALUES('9ac96b24-b136-4a04-a61b-48a2be975738','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800007200000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"9ac96b24-b136-4a04-a61b-48a2be975738","brief":true,"shape":"","owner":{"kind":"schedule","id":"plain:46289646c5a9","zone":"Asia/Tokyo","at":1800003600000},"created":1800003600000,"order":3,"state":"succeeded","published":1800003600000,"adopted":true,"expires":1800007200000,"lease":30000}','[1800003600000,"queued",0,""]
[1800003600000,"running",0,""]
[1800003600000,"succeeded",0,""]
',NULL,NULL,NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e3a-7595-8136-846114b5507f','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e3a-7595-8136-846114b5507f","key":"done","keeps_result":true,"shape":"","created":1800003660000,"order":5,"state":"succeeded","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"done"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e3e-794d-8c36-a9450f8326c7','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"fragile","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e3e-794d-8c36-a9450f8326c7","key":"failed","keeps_result":true,"shape":"","created":1800003660000,"order":6,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["failed"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e41-7ca4-89a1-2b763ac9ddb1','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"flaky","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e41-7ca4-89a1-2b763ac9ddb1","key":"tripped","keeps_result":true,"shape":"915152092922","needs":[{"limit":"flaky:","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":7,"place":8,"expires":1800090060000,"state":"failed","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../plugins/later_plugins/rooms/decorating.py\", line 65, in call\n    return function(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 21, in <lambda>\n    sim.task(self.flaky, name=\"flaky\", body=lambda value: self.fragile(value))\n                                                          ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["tripped"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e47-7dfc-8604-b31441236a20','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"journaled","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e47-7dfc-8604-b31441236a20","key":"journaled","keeps_result":true,"shape":"","created":1800003660000,"order":9,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 25, in <lambda>\n    sim.task(name=\"journaled\", body=lambda value: self.fragile(lp.journal(\"entry\", lambda: self.broken)))\n                                                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["journaled"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e48-780d-811c-2dfe329284e2','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e48-780d-811c-2dfe329284e2","key":"spent-1","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":10,"place":11,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-1"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e4e-7004-8f35-fe6566208e3e','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e4e-7004-8f35-fe6566208e3e","key":"spent-2","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000,"charge":2,"settled":false}],"created":1800003660000,"order":12,"place":13,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-2"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e51-7684-878d-e68d061f34ee','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"tenants","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e51-7684-878d-e68d061f34ee","key":"spent-a","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:a","cost":1000,"charge":1,"settled":false}],"created":1800003660000,"order":14,"place":15,"expires":1800090060000,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"spent-a"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e54-7d98-8ab5-89a12dff8004','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800007260000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e54-7d98-8ab5-89a12dff8004","keeps_result":true,"brief":true,"shape":"","owner":{"kind":"member","id":"batch","uid":"ffd0a66a-88d7-4bd9-81c7-e06c11697d93","key":"good"},"created":1800003660000,"order":16,"state":"succeeded","published":1800003660000,"adopted":true,"expires":1800007260000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"member"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e56-7d72-8d20-cbaea874791a','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"fragile","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e56-7d72-8d20-cbaea874791a","keeps_result":true,"brief":true,"shape":"","owner":{"kind":"member","id":"batch","uid":"ffd0a66a-88d7-4bd9-81c7-e06c11697d93","key":"bad"},"created":1800003660000,"order":17,"state":"failed","published":1800003660000,"adopted":true,"expires":1800090060000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"failed",0,""]
','{"type":"ValueError","message":"broken","traceback":"Traceback (most recent call last):\n  File \".../tests/support/sim.py\", line 72, in run\n    self.finish(self.inside(self._sim.tasks[self.sent.task], *revived(self.args)))\n                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../tests/support/sim.py\", line 52, in inside\n    return self._context.run(function, *args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 22, in <lambda>\n    sim.task(name=\"fragile\", body=lambda value: self.fragile(value))\n                                                ^^^^^^^^^^^^^^^^^^^\n  File \".../engine.py\", line 29, in fragile\n    raise ValueError(\"broken\")\nValueError: broken\n"}',NULL,'{"args": ["rerun"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9-0','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800007260000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"383dd81b-dae7-4608-9f17-a735d8ab7ce9-0","owner":{"kind":"step","id":"383dd81b-dae7-4608-9f17-a735d8ab7ce9","place":0,"key":"first"},"keeps_result":true,"brief":true,"shape":"","created":1800003660000,"order":18,"state":"succeeded","published":1800003660000,"redelivers":true,"adopted":true,"expires":1800007260000,"lease":30000}','[1800003660000,"queued",0,""]
[1800003660000,"running",0,""]
[1800003660000,"succeeded",0,""]
',NULL,'"step-1"',NULL,NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9e6f-7752-875e-19145b29651d','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090060000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9e6f-7752-875e-19145b29651d","key":"retried","keeps_result":true,"shape":"","created":1800003660000,"order":19,"state":"succeeded","published":1800003660000,"adopted":true,"lease":30000,"attempt":30,"arrival":"c0b90cfdf126c9b6f8fab1e2","expires":1800090060000}','[1800003660000,"queued",0,""]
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
INSERT INTO "later_jobs" VALUES('01a2d008-9f4e-77f5-8ba2-a95381d6d18b','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f4e-77f5-8ba2-a95381d6d18b","key":"parked-1","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003660000,"order":20,"place":21,"lane":true,"state":"waiting"}','[1800003660000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-1"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f51-7a96-8afe-059f6acb7140','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f51-7a96-8afe-059f6acb7140","key":"parked-2","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003661000,"order":22,"place":23,"lane":true,"state":"waiting"}','[1800003661000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-2"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f53-713b-8af7-573eb0138cb5','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","priority":5,"id":"01a2d008-9f53-713b-8af7-573eb0138cb5","key":"urgent","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003662000,"order":24,"place":25,"lane":true,"state":"waiting"}','[1800003662000,"waiting",0,""]
',NULL,NULL,'{"args": ["urgent"], "priority": 5, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f57-73b8-8ab8-974ee47b4e8a','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f57-73b8-8ab8-974ee47b4e8a","key":"parked-3","keeps_result":true,"shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"created":1800003663000,"order":26,"place":27,"lane":true,"state":"waiting"}','[1800003663000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-3"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f5a-71ea-896d-81f96d7f0769','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"tenants","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f5a-71ea-896d-81f96d7f0769","key":"parked-a","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:a","cost":1000}],"created":1800003664000,"order":28,"place":29,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["parked-a", "a"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f5e-719c-85a9-bd53eae2b712','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"tenants","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f5e-719c-85a9-bd53eae2b712","key":"paused-c","keeps_result":true,"shape":"cf2abc87633d","needs":[{"limit":"tenants:c","cost":1000}],"created":1800003664000,"order":30,"place":31,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["paused-c", "c"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f60-7b23-8ace-b557b92493ef','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"flaky","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f60-7b23-8ace-b557b92493ef","key":"behind-breaker","keeps_result":true,"shape":"915152092922","needs":[{"limit":"flaky:","cost":1000}],"created":1800003664000,"order":32,"place":33,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-breaker"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f62-7d8a-8a10-82ac450e374e','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',1800004864000,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f62-7d8a-8a10-82ac450e374e","key":"deferred","keeps_result":true,"shape":"","created":1800003664000,"order":34,"due":1800004864000,"state":"scheduled"}','[1800003664000,"scheduled",0,""]
',NULL,NULL,'{"args": ["deferred"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f64-7390-86c0-07c5868d47d8','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090064000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f64-7390-86c0-07c5868d47d8","key":"cancelled","keeps_result":true,"shape":"","created":1800003664000,"order":35,"due":1800004864000,"state":"cancelled","expires":1800090064000}','[1800003664000,"scheduled",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["cancelled"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('noticed','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1800090064000,53,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"api","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"noticed","shape":"ac324cd19c6a","needs":[{"limit":"api:","cost":1000}],"arrival":"d03680f2c8cf3807ceb91bdd","digest":"[\"noticed\"]","adopted":true,"brief":true,"created":1800003664000,"order":36,"place":37,"state":"cancelled","expires":1800090064000,"notice":true}','[1800003664000,"waiting",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["noticed"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f6c-70d1-865b-2f7cf491b1d9','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',1800003694000,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"slots","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f6c-70d1-865b-2f7cf491b1d9","key":"running","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000,"charge":1,"settled":false}],"created":1800003664000,"order":38,"place":39,"expires":1800003694000,"state":"running","published":1800003664000,"adopted":true,"started":1800003664000,"token":"1c8e063433c84e5fa773479546023274","lease":30000}','[1800003664000,"queued",0,""]
[1800003664000,"running",0,""]
',NULL,NULL,'{"args": ["running"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f6e-7d79-8ce2-fbe1428c6d4f','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"slots","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f6e-7d79-8ce2-fbe1428c6d4f","key":"behind-running","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000}],"created":1800003664000,"order":40,"place":41,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-running"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f72-757c-8754-5191f8750096','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"slots","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f72-757c-8754-5191f8750096","key":"behind-observation","keeps_result":true,"shape":"67668a870a4d","needs":[{"limit":"slots:","cost":1000}],"created":1800003664000,"order":42,"place":43,"lane":true,"state":"waiting"}','[1800003664000,"waiting",0,""]
',NULL,NULL,'{"args": ["behind-observation"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f76-7d7b-8ac1-4d206853d84b','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,1800003664000,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f76-7d7b-8ac1-4d206853d84b","key":"retrying","keeps_result":true,"shape":"","created":1800003664000,"order":44,"state":"queued","published":1800003664000,"adopted":true,"lease":30000,"attempt":1,"retrying":true}','[1800003664000,"queued",0,""]
[1800003664000,"running",0,""]
[1800003664000,"queued",1,""]
',NULL,NULL,'{"args": ["retrying"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f7c-7e45-8d2f-6f3e8e5b88be','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',1800003694000,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,1800003664000,'{"task":"wide","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f7c-7e45-8d2f-6f3e8e5b88be","key":"permitted","keeps_result":true,"shape":"ad091faf7993","needs":[{"limit":"wide:","cost":1000}],"created":1800003664000,"order":45,"place":46,"permit":true,"released":true,"expires":1800003694000,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["permitted"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f7e-78bb-854c-163346dc438d','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,1800003664000,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f7e-78bb-854c-163346dc438d","key":"published","keeps_result":true,"shape":"","created":1800003664000,"order":47,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["published"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f81-7a75-8894-d9dc7336cb5e','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,1800003664000,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f81-7a75-8894-d9dc7336cb5e","key":"lost","keeps_result":true,"shape":"","created":1800003664000,"order":48,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["lost"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f86-70a3-8d33-575792f168f6','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,1802595664000,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f86-70a3-8d33-575792f168f6","key":"astray","keeps_result":true,"shape":"","created":1800003664000,"order":49,"state":"cancelled","published":1800003664000,"expires":1802595664000,"astray":true}','[1800003664000,"queued",0,""]
[1800003664000,"cancelled",0,""]
',NULL,NULL,'{"args": ["astray"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f8a-75e6-8faf-bafd6783d04a','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,51,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,NULL,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f8a-75e6-8faf-bafd6783d04a","key":"unpublished","shape":"","created":1800003664000,"order":50,"state":"queued"}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["unpublished"], "priority": 0, "redelivers": false}',NULL);
INSERT INTO "later_jobs" VALUES('01a2d008-9f8e-7c27-899d-a25db5a1eb4e','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,NULL,'celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',1800003694000,1800003664000,'{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","id":"01a2d008-9f8e-7c27-899d-a25db5a1eb4e","key":"unconfirmed","shape":"","created":1800003664000,"order":52,"state":"queued","published":1800003664000}','[1800003664000,"queued",0,""]
',NULL,NULL,'{"args": ["unconfirmed"], "priority": 0, "redelivers": false}',NULL);
CREATE TABLE later_journals (key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (key, name));
INSERT INTO "later_journals" VALUES('01a2d008-9e47-7dfc-8604-b31441236a20','entry','true');
INSERT INTO "later_journals" VALUES('01a2d008-9e47-7dfc-8604-b31441236a20','','{"keep": 2592000000, "job": "01a2d008-9e47-7dfc-8604-b31441236a20"}');
CREATE TABLE later_lanes (
    lane TEXT NOT NULL,
    rank INTEGER NOT NULL,
    job  TEXT NOT NULL,
    PRIMARY KEY (lane, rank)
) WITHOUT ROWID;
INSERT INTO "later_lanes" VALUES('=api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',-4999999999975,'01a2d008-9f53-713b-8af7-573eb0138cb5');
INSERT INTO "later_lanes" VALUES('=api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',21,'01a2d008-9f4e-77f5-8ba2-a95381d6d18b');
INSERT INTO "later_lanes" VALUES('=api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',23,'01a2d008-9f51-7a96-8afe-059f6acb7140');
INSERT INTO "later_lanes" VALUES('=api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',27,'01a2d008-9f57-73b8-8ab8-974ee47b4e8a');
INSERT INTO "later_lanes" VALUES('=flaky:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',33,'01a2d008-9f60-7b23-8ace-b557b92493ef');
INSERT INTO "later_lanes" VALUES('=slots:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',41,'01a2d008-9f6e-7d79-8ce2-fbe1428c6d4f');
INSERT INTO "later_lanes" VALUES('=slots:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',43,'01a2d008-9f72-757c-8754-5191f8750096');
INSERT INTO "later_lanes" VALUES('=tenants:a
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',29,'01a2d008-9f5a-71ea-896d-81f96d7f0769');
INSERT INTO "later_lanes" VALUES('=tenants:c
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',31,'01a2d008-9f5e-719c-85a9-bd53eae2b712');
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
INSERT INTO "later_limits" VALUES('|celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',NULL,NULL,'{"id":"|celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","running":1}');
CREATE TABLE later_meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "later_meta" VALUES('id','73bc9ae57d61');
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
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','api:',21,0);
INSERT INTO "later_places" VALUES('+flaky:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','flaky:',33,0);
INSERT INTO "later_places" VALUES('+slots:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','slots:',41,0);
INSERT INTO "later_places" VALUES('=api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','+api:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',21,0);
INSERT INTO "later_places" VALUES('=flaky:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','+flaky:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',33,0);
INSERT INTO "later_places" VALUES('=slots:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','+slots:
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default',41,0);
INSERT INTO "later_places" VALUES('=tenants:a
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','tenants:a',29,0);
INSERT INTO "later_places" VALUES('=tenants:c
celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','tenants:c',31,0);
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
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','graph','{"names":["first","second"],"parents":[[],[0]]}');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','draft:1','{"task":"plain","route":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default","payload":"{\"args\": [\"step-2\"], \"priority\": 0, \"redelivers\": false}","priority":0,"id":"383dd81b-dae7-4608-9f17-a735d8ab7ce9-1","owner":{"kind":"step","id":"383dd81b-dae7-4608-9f17-a735d8ab7ce9","place":1,"key":"second"},"keeps_result":true,"brief":true,"shape":""}');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','below:0','[1]');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','all','[0,1]');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','roots','[0]');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','waiters:go','[1]');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','inputs','{}');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','step:0','{"place":0,"left":0,"state":"succeeded","ready":1800003660000,"ended":1800003660000,"attempt":1}');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','result:0','"step-1"');
INSERT INTO "later_run_parts" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','step:1','{"place":1,"left":0,"state":"awaiting","wait_for":"go","ready":1800003660000}');
CREATE TABLE later_runs (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL       -- JSON: the fields of workflows/record.py, which also lists the parts
);
INSERT INTO "later_runs" VALUES('383dd81b-dae7-4608-9f17-a735d8ab7ce9','{"id":"383dd81b-dae7-4608-9f17-a735d8ab7ce9","name":"flow","total":2,"keep":2592000000,"created":1800003660000,"live":1,"succeeded":1}');
CREATE TABLE later_schedules (
    id     TEXT NOT NULL PRIMARY KEY,
    broker TEXT NOT NULL,
    due    INTEGER,        -- the next occurrence of an unpaused schedule that was made at run time
    stamp  TEXT NOT NULL,  -- changes at every write
    record TEXT NOT NULL,  -- JSON: the fields of schedule/record.py
    draft  TEXT            -- JSON: the job to run, unless workers declare it
);
INSERT INTO "later_schedules" VALUES('hourly celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,'b1036937b9a949bf','{"terms":{"name":"hourly","broker":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/","queue":"default","task":"plain","rule":{"format":1,"every":3600000,"offset":0},"missed":"once","overlap":true},"next":1800007200000,"paused":false,"last":1800003600000,"last_job":"cca0f46b-f225-4a13-b5ad-f38d170cd08c","versions":{"9954bff654a6":1800003690000},"stamp":"b1036937b9a949bf"}',NULL);
INSERT INTO "later_schedules" VALUES('plain%3A46289646c5a9 celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,'35d735cf779d4f34','{"terms":{"name":"plain:46289646c5a9","broker":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/","queue":"default","task":"plain","rule":{"format":1,"months":[],"monthdays":[],"weekdays":[],"both":false,"times":[{"hours":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23],"minutes":[0]}],"fixed":false,"timezone":"Asia/Tokyo"},"missed":"once","overlap":true},"next":1800007200000,"paused":false,"last":1800003600000,"last_job":"9ac96b24-b136-4a04-a61b-48a2be975738","versions":{"0ca07ba21c32":1800003690000},"stamp":"35d735cf779d4f34"}',NULL);
INSERT INTO "later_schedules" VALUES('made celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',1800005400000,'6945376431004ba3','{"terms":{"name":"made","broker":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/","queue":"default","task":"plain","rule":{"format":1,"every":1800000,"offset":0},"missed":"once","overlap":true},"next":1800005400000,"paused":false,"last":null,"last_job":null,"versions":{},"stamp":"6945376431004ba3"}','{"task": "plain", "route": "celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default", "payload": "{\"args\": [\"made\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-9f65-7153-811e-4dcc12690f37", "brief": true, "shape": ""}');
INSERT INTO "later_schedules" VALUES('paused celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/','celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/',NULL,'5ba53c06fb3c449a','{"terms":{"name":"paused","broker":"celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/","queue":"default","task":"plain","rule":{"format":1,"every":1800000,"offset":0},"missed":"once","overlap":true},"next":1800005400000,"paused":true,"last":null,"last_job":null,"versions":{},"stamp":"5ba53c06fb3c449a"}','{"task": "plain", "route": "celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default", "payload": "{\"args\": [\"paused\"], \"priority\": 0, \"redelivers\": false}", "priority": 0, "id": "01a2d008-9f67-758e-8082-f2443dc9ed27", "brief": true, "shape": ""}');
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
INSERT INTO "later_workers" VALUES('celery:sql://sqla+postgresql://shop:hunter2@db/jobs:None/|default','a3703a065b2d4727988a708b8dbd3842','sim',1800003690000);
CREATE TABLE later_workflow_timers (name TEXT PRIMARY KEY, due INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "later_workflow_timers" VALUES('journal:01a2d008-9e47-7dfc-8604-b31441236a20',1802595660000);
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
