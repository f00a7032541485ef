CREATE TABLE topics (id INTEGER PRIMARY KEY, title TEXT NOT NULL) STRICT;

-- Entries are read in order, so the last turn is also how far intake has come.
CREATE TABLE turns (
    entry INTEGER PRIMARY KEY REFERENCES entries,
    dropped TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    -- Set on leaving sensory memory.
    topic INTEGER REFERENCES topics,
    -- Set on leaving short-term memory.
    summarised INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX turns_in_buffers ON turns (entry) WHERE NOT summarised;

CREATE TABLE memos (
    id INTEGER PRIMARY KEY,
    topic INTEGER NOT NULL REFERENCES topics,
    entry INTEGER NOT NULL REFERENCES entries,
    reply INTEGER REFERENCES entries,
    run INTEGER REFERENCES runs,
    at TEXT NOT NULL,
    speaker TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    kind TEXT NOT NULL,
    words TEXT NOT NULL,
    summary TEXT NOT NULL,
    wording TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'current',
    successor INTEGER REFERENCES memos,
    -- Shared by the memos whose state one sleep changed; grows with time.
    sleep INTEGER,
    -- The sleep-time update is done with it.
    compared INTEGER NOT NULL,
    -- Shared by the memos that a model is asked to word together.
    batch INTEGER,
    tries_left INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX memos_by_entry ON memos (entry);
CREATE INDEX memos_by_successor ON memos (successor) WHERE successor IS NOT NULL;
CREATE INDEX memos_by_sleep ON memos (sleep) WHERE sleep IS NOT NULL;
CREATE INDEX memos_outdated ON memos (run) WHERE state <> 'current';
CREATE INDEX memos_current ON memos (kind) WHERE state = 'current';
CREATE INDEX memos_to_compare ON memos (at) WHERE NOT compared;
CREATE INDEX memos_to_word ON memos (batch) WHERE tries_left > 0;

CREATE TABLE memo_vectors (memo INTEGER PRIMARY KEY REFERENCES memos, vector BLOB NOT NULL) STRICT;

-- A row's id is that of its memo.
CREATE VIRTUAL TABLE memo_search USING fts5 (
    words, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TRIGGER memos_stay BEFORE DELETE ON memos
BEGIN SELECT raise(ABORT, 'memos are superseded or retracted, never deleted'); END;
