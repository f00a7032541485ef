-- Recall's embedder has new weights. Indexing makes these again from the entries.
DELETE FROM sketches;
DELETE FROM vectors;

-- For the entries of one time in a file that was edited. An edit goes by the first entry that it added.
CREATE TABLE places (
    entry      INTEGER PRIMARY KEY REFERENCES entries,
    place      INTEGER NOT NULL,
    added_by   INTEGER,
    removed_by INTEGER
) STRICT;
CREATE INDEX places_added ON places (added_by) WHERE added_by IS NOT NULL;
CREATE INDEX places_removed ON places (removed_by) WHERE removed_by IS NOT NULL;
CREATE INDEX imports_by_time ON entries (at) WHERE kind = 'imported';

ALTER TABLE memos ADD COLUMN revised_at TEXT;
