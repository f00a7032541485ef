//! Grammar, parser and printer of scripts and rules.
