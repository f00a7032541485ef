-- A row's id is twice that of its entry, plus one if the entry is first-hand. The tags stand for
-- its quantities and days.
CREATE VIRTUAL TABLE search USING fts5 (
    text, tags, content = '', columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- Filled in the order of the entries. Another embedding model needs a migration that empties this
-- table and the next.
CREATE TABLE vectors (entry INTEGER PRIMARY KEY REFERENCES entries, vector BLOB NOT NULL) STRICT;

-- Each stands for the vectors since the one before it, and never changes.
CREATE TABLE sketches (last_entry INTEGER PRIMARY KEY, sketch BLOB NOT NULL) STRICT;

-- What has been imported, so that it is imported once.
CREATE TABLE fingerprints (fingerprint BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE sources (
    path TEXT PRIMARY KEY,
    -- Its size and time of change when it was last read.
    stamp TEXT NOT NULL,
    entries INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- However much is imported, reading the active entries does not pass over it.
CREATE INDEX own_entries_by_run ON entries (run) WHERE kind <> 'imported';
