CREATE INDEX later_batch_errors ON later_batch_members (uid, position) WHERE error IS NOT NULL;
