CREATE TABLE stretches (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    started TEXT NOT NULL,
    is_current INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_current_stretch ON stretches (is_current) WHERE is_current;

ALTER TABLE runs ADD COLUMN stretch INTEGER REFERENCES stretches;
CREATE INDEX runs_by_stretch ON runs (stretch) WHERE stretch IS NOT NULL;

CREATE TABLE memory_sizes (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    runs INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    budget_tokens INTEGER NOT NULL,
    tokens_before INTEGER,
    is_undo INTEGER NOT NULL
) STRICT;

-- The entries that every context quotes, with the words that found each.
CREATE TABLE brought_back (entry INTEGER PRIMARY KEY REFERENCES entries, words TEXT NOT NULL) STRICT;
