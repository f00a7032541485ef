-- The runs that have ended, counted by the day on which they began, so that no context reads them all.
CREATE TABLE run_counts (
    day TEXT NOT NULL,
    mode TEXT NOT NULL,
    status TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (day, mode, status, simulated)
) STRICT, WITHOUT ROWID;

INSERT INTO run_counts
SELECT substr(started, 1, 10), mode, status, simulated, count(*), min(id), max(id)
FROM runs WHERE status <> 'running' GROUP BY 1, 2, 3, 4;

CREATE TRIGGER ended_runs_are_counted AFTER UPDATE OF status ON runs
WHEN old.status = 'running' AND new.status <> 'running'
BEGIN
    INSERT INTO run_counts
    VALUES (substr(new.started, 1, 10), new.mode, new.status, new.simulated, 1, new.id, new.id)
    ON CONFLICT DO UPDATE SET runs = runs + 1, first = min(first, new.id), last = max(last, new.id);
END;
