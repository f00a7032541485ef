CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    mode TEXT NOT NULL,
    status TEXT NOT NULL,
    request TEXT NOT NULL,
    instrument TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    started TEXT NOT NULL,
    ended TEXT,
    -- The entry that stands for the run. Those before it are archived, and so is a summary that
    -- nothing points to. Compressing and undoing therefore never touch an entry.
    summary INTEGER REFERENCES entries,
    -- Shared by the runs that were compressed together; grows with time.
    compression INTEGER,
    archived_entries INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_compression ON runs (compression);
CREATE INDEX runs_under_way ON runs (id) WHERE status = 'running';

CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    run INTEGER REFERENCES runs,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- The run's, repeated here so that one index finds the last step sent to an instrument.
    instrument TEXT,
    -- The kind of action, for an outcome that saved a file.
    measured TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_run ON entries (run) WHERE run IS NOT NULL;
CREATE INDEX entries_by_kind ON entries (kind, instrument);
CREATE INDEX entries_by_measurement ON entries (measured) WHERE measured IS NOT NULL;

CREATE TABLE rules (
    id INTEGER PRIMARY KEY,
    rule TEXT NOT NULL,
    words TEXT NOT NULL,
    scope TEXT NOT NULL,
    state TEXT NOT NULL,
    under_review INTEGER NOT NULL DEFAULT 0,
    run INTEGER REFERENCES runs,
    instrument TEXT NOT NULL,
    met_hardware INTEGER NOT NULL,
    acted INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE rule_events (
    id INTEGER PRIMARY KEY,
    rule INTEGER NOT NULL REFERENCES rules,
    at TEXT NOT NULL,
    change TEXT NOT NULL,
    run INTEGER REFERENCES runs
) STRICT;
CREATE INDEX rule_events_by_rule ON rule_events (rule);

CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TRIGGER entries_stay_verbatim BEFORE UPDATE ON entries
BEGIN SELECT raise(ABORT, 'entries are never edited'); END;
CREATE TRIGGER entries_stay BEFORE DELETE ON entries
BEGIN SELECT raise(ABORT, 'entries are never deleted'); END;
CREATE TRIGGER runs_stay BEFORE DELETE ON runs
BEGIN SELECT raise(ABORT, 'runs are never deleted'); END;
CREATE TRIGGER rules_stay BEFORE DELETE ON rules
BEGIN SELECT raise(ABORT, 'rules are retired, never deleted'); END;
CREATE TRIGGER rule_events_stay_verbatim BEFORE UPDATE ON rule_events
BEGIN SELECT raise(ABORT, 'the history of a rule is never edited'); END;
CREATE TRIGGER rule_events_stay BEFORE DELETE ON rule_events
BEGIN SELECT raise(ABORT, 'the history of a rule is never deleted'); END;
