//! The SQLite store of runs, entries and rules.
