BEGIN TRANSACTION;
CREATE TABLE modsift_accounts (
	name TEXT NOT NULL,
	role TEXT NOT NULL,
	key_hash TEXT NOT NULL,
	PRIMARY KEY (name),
	UNIQUE (key_hash)
);
INSERT INTO "modsift_accounts" VALUES('one','moderator','594936a808921f1f6a58cebde5acaf3eb020dda93caaf00036cc8de1aecbe171');
CREATE TABLE modsift_alerts (
	community TEXT NOT NULL,
	version TEXT NOT NULL,
	kind TEXT NOT NULL,
	time DOUBLE NOT NULL,
	message TEXT NOT NULL,
	PRIMARY KEY (community, version, kind)
);
INSERT INTO "modsift_alerts" VALUES('','8a29d1da1ffb2a39','drift',1.79859934760069680218e+09,'The scores differ.');
CREATE TABLE modsift_events (
	seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	item INTEGER NOT NULL,
	time DOUBLE NOT NULL,
	"by" TEXT NOT NULL,
	kind TEXT NOT NULL,
	action TEXT,
	labels JSON,
	note TEXT,
	FOREIGN KEY(item) REFERENCES modsift_items (seq) ON DELETE CASCADE
);
INSERT INTO "modsift_events" VALUES(1,1,1.79859934756320476536e+09,'one','decision','allow','["ok"]',NULL);
INSERT INTO "modsift_events" VALUES(2,1,1.79859934757471466061e+09,'one','undo',NULL,NULL,NULL);
INSERT INTO "modsift_events" VALUES(3,1,1.7985993475863523483e+09,'one','decision','remove','["flagged"]','a note');
INSERT INTO "modsift_events" VALUES(4,2,1.79859934759515738486e+09,'website','appeal',NULL,NULL,'A joke.');
CREATE TABLE modsift_format (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT modsift_format_pkc PRIMARY KEY (version_num)
);
INSERT INTO "modsift_format" VALUES('1');
CREATE TABLE modsift_items (
	seq INTEGER NOT NULL,
	id TEXT NOT NULL,
	community TEXT NOT NULL,
	version TEXT NOT NULL,
	prediction TEXT NOT NULL,
	action TEXT NOT NULL,
	time DOUBLE NOT NULL,
	harm DOUBLE NOT NULL,
	priority DOUBLE NOT NULL,
	flagged BOOLEAN NOT NULL,
	waiting BOOLEAN NOT NULL,
	edited BOOLEAN DEFAULT false NOT NULL,
	disputed BOOLEAN DEFAULT false NOT NULL,
	review_from DOUBLE,
	audit_rate DOUBLE,
	shadow_harm DOUBLE,
	held_until DOUBLE,
	caller_id TEXT,
	reason TEXT,
	shadow_model TEXT,
	shadow_action TEXT,
	held_by TEXT,
	outcome TEXT,
	decided_by TEXT,
	author TEXT,
	url TEXT,
	scores JSON NOT NULL,
	labels JSON,
	features JSON,
	explanation JSON,
	text TEXT,
	parent TEXT,
	PRIMARY KEY (seq),
	UNIQUE (id)
);
INSERT INTO "modsift_items" VALUES(1,'c31407f3840265975127b25e95498121','','8a29d1da1ffb2a39','flagged','review',1.79859934750902247433e+09,0.6,2.6,1,0,0,0,NULL,NULL,NULL,NULL,'1',NULL,NULL,NULL,NULL,'remove','one','member','https://forum.example/1','[0.4, 0.6]','["flagged"]','{"board": "news"}','{"label": "flagged", "words": [{"text": "fool", "start": 4, "end": 8, "effect": 2.0}], "model": "forum@1"}','you fool','a parent');
INSERT INTO "modsift_items" VALUES(2,'018f5e893c1855bf0ee21c24ebbd09b9','','8a29d1da1ffb2a39','flagged','remove',1.79859934750902247433e+09,0.95,5.0,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[0.050000000000000044, 0.95]',NULL,NULL,NULL,'what a clown',NULL);
INSERT INTO "modsift_items" VALUES(3,'018f5e893c18d2dc71fb5985cb6237dd','','8a29d1da1ffb2a39','ok','allow',1.79859934750902247433e+09,0.1,1.0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[0.9, 0.1]',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "modsift_items" VALUES(4,'018f5e893c4123289510520fb30cf782','','8a29d1da1ffb2a39','ok','allow',1.79859934755237865452e+09,0.1,1.0,0,1,0,0,NULL,1.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[0.9, 0.1]',NULL,NULL,NULL,'a new soup',NULL);
CREATE TABLE modsift_outbox (
	seq INTEGER NOT NULL,
	id TEXT NOT NULL,
	target TEXT NOT NULL,
	body TEXT NOT NULL,
	subject TEXT NOT NULL,
	attempts INTEGER NOT NULL,
	due DOUBLE NOT NULL,
	problem TEXT,
	PRIMARY KEY (seq)
);
INSERT INTO "modsift_outbox" VALUES(1,'msg_1fba39116fd42530554874e8','site','{"type": "decision.made", "timestamp": "2026-12-30T02:55:47.570+00:00", "data": {"decision_id": "c31407f3840265975127b25e95498121", "id": "1", "community": "", "labels": ["ok"], "action": "allow", "previous_action": "review", "by": "one", "seq": 1, "model": "forum@1", "model_action": "review"}}','c31407f3840265975127b25e95498121',0,1.0,NULL);
INSERT INTO "modsift_outbox" VALUES(2,'msg_d44a66de8e58b9d5f0050308','site','{"type": "decision.undone", "timestamp": "2026-12-30T02:55:47.579+00:00", "data": {"decision_id": "c31407f3840265975127b25e95498121", "id": "1", "community": "", "labels": null, "action": "review", "previous_action": "allow", "by": "one", "seq": 2, "model": "forum@1", "model_action": "review"}}','c31407f3840265975127b25e95498121',0,2.0,NULL);
INSERT INTO "modsift_outbox" VALUES(3,'msg_e840df34c8e0c63646889062','site','{"type": "decision.made", "timestamp": "2026-12-30T02:55:47.591+00:00", "data": {"decision_id": "c31407f3840265975127b25e95498121", "id": "1", "community": "", "labels": ["flagged"], "action": "remove", "previous_action": "review", "by": "one", "seq": 3, "model": "forum@1", "model_action": "review"}}','c31407f3840265975127b25e95498121',0,3.0,NULL);
INSERT INTO "modsift_outbox" VALUES(4,'msg_3accb97d1dbad15d429fe6df','alerts','{"type": "alert.drift", "timestamp": "2026-12-30T02:55:47.601+00:00", "data": {"community": "", "model": "forum@1", "message": "The scores differ."}}','alerts',0,4.0,NULL);
CREATE TABLE modsift_versions (
	"key" TEXT NOT NULL,
	version JSON NOT NULL,
	PRIMARY KEY ("key")
);
INSERT INTO "modsift_versions" VALUES('8a29d1da1ffb2a39','{"name": "forum@1", "digest": "0000000000000000000000000000000000000000000000000000000000000000", "space": {"task": "binary", "labels": ["ok", "flagged"]}, "harmless": "ok", "thresholds": {"flagged": 0.5}, "band": {"review": [0.3], "remove": [0.9]}}');
CREATE INDEX modsift_items_waiting ON modsift_items (priority DESC, seq) WHERE waiting AND NOT edited;
CREATE INDEX modsift_items_caller ON modsift_items (caller_id) WHERE caller_id IS NOT NULL;
CREATE INDEX modsift_items_held ON modsift_items (held_by) WHERE held_by IS NOT NULL;
CREATE INDEX modsift_items_audit ON modsift_items (time) WHERE audit_rate IS NOT NULL;
CREATE INDEX modsift_items_decided ON modsift_items (seq) WHERE outcome IS NOT NULL;
CREATE INDEX modsift_items_unexplained ON modsift_items (seq) WHERE text IS NOT NULL AND explanation IS NULL;
CREATE INDEX ix_modsift_events_item ON modsift_events (item);
CREATE INDEX ix_modsift_outbox_due ON modsift_outbox (due);
CREATE INDEX ix_modsift_outbox_subject ON modsift_outbox (subject);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('modsift_events',4);
COMMIT;
