//! Locks, restarts, and files that cannot be used.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use journal::{Error, Journal};
use record::Status;
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use tempfile::{TempDir, tempdir};

use crate::{begin, clock, log, rule};

fn open(folder: &TempDir) -> journal::Result<Journal> {
    Journal::open(folder.path(), clock())
}

fn folder_with_a_run() -> TempDir {
    let folder = tempdir().unwrap();
    let journal = open(&folder).unwrap();
    begin(&journal);
    journal.add_rules(&[rule(false)]).unwrap();
    folder
}

fn raw(folder: &TempDir) -> Connection {
    Connection::open(folder.path().join("journal.db")).unwrap()
}

#[test]
fn a_second_writer_is_turned_away_until_the_first_is_gone() {
    let folder = tempdir().unwrap();
    let first = open(&folder).unwrap();
    let run = begin(&first);
    assert!(matches!(open(&folder), Err(Error::InUse(_))));
    assert_eq!(first.run(run).unwrap().unwrap().status, Status::Running);
    drop(first);
    let run = open(&folder).unwrap().run(run).unwrap().unwrap();
    assert_eq!((run.status, run.ended), (Status::Interrupted, Some(run.started)));
}

#[test]
fn a_reader_creates_nothing_and_follows_a_writer_from_start_to_end() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("not yet");
    let reader = Journal::open_read_only(&folder, clock()).unwrap();
    assert_eq!(reader.runs(None, 9).unwrap(), []);
    assert!(matches!(reader.append(None, log("no")), Err(Error::ReadOnly)));
    assert!(!folder.exists());

    let writer = Journal::open(&folder, clock()).unwrap();
    let run = begin(&writer);
    assert_eq!(reader.run(run).unwrap().unwrap().status, Status::Running);
    drop(writer);
    assert_eq!(reader.run(run).unwrap().unwrap().status, Status::Interrupted);
}

#[test]
fn a_probing_reader_never_turns_a_writer_away() {
    let folder = folder_with_a_run();
    let reader = Journal::open_read_only(folder.path(), clock()).unwrap();
    let done = AtomicBool::new(false);
    let failures: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                reader.runs(None, 1).unwrap();
            }
        });
        let failures = (0..50).filter_map(|_| open(&folder).err()).collect();
        done.store(true, Ordering::Relaxed);
        failures
    });
    assert!(failures.is_empty(), "{failures:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_dialog_that_peeks_into_the_folder_leaves_the_index_of_the_log_in_use() {
    use std::os::unix::fs::MetadataExt;

    let folder = tempdir().unwrap();
    let _journal = open(&folder).unwrap();
    let index = folder.path().join("journal.db-shm");
    fs::read(&index).unwrap();
    let in_use = format!(":{} 128 128", index.metadata().unwrap().ino());
    assert!(fs::read_to_string("/proc/locks").unwrap().contains(&in_use));
}

#[test]
fn a_read_does_not_wait_for_a_write() {
    let folder = folder_with_a_run();
    let journal = open(&folder).unwrap();
    let other = raw(&folder);
    other.execute_batch("BEGIN IMMEDIATE; UPDATE rules SET acted = 7").unwrap();
    assert_eq!(journal.rules().unwrap()[0].acted, 0);
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_left_alone() {
    fn edit(folder: &TempDir, edit: impl FnOnce(&mut Vec<u8>)) {
        let path = folder.path().join("journal.db");
        let mut bytes = fs::read(&path).unwrap();
        edit(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
    let check = |spoil: fn(&TempDir), expected: &str| {
        let folder = folder_with_a_run();
        spoil(&folder);
        let bytes = || fs::read(folder.path().join("journal.db")).unwrap();
        let before = bytes();
        let reader = Journal::open_read_only(folder.path(), clock());
        for error in [reader.and_then(|it| it.runs(None, 9)).err(), open(&folder).err()] {
            let error = error.unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
        assert!(bytes() == before, "{expected}");
    };
    check(|it| raw(it).execute_batch("PRAGMA user_version = 999").unwrap(), "newer Tipwright");
    check(|it| raw(it).execute_batch("PRAGMA user_version = 0").unwrap(), "not a Tipwright");
    check(|it| edit(it, |bytes| bytes.fill(b'x')), "damaged");
    check(|it| edit(it, |bytes| bytes.truncate(9000)), "damaged");
    check(|it| edit(it, Vec::clear), "it is empty");
    check(|it| edit(it, |bytes| bytes[4096..8192].fill(0xff)), "damaged");
}

/// As a kill leaves it, with its last five commits in the log: a rule in each.
fn killed() -> TempDir {
    let folder = tempdir().unwrap();
    let journal = open(&folder).unwrap();
    journal.fold_log().unwrap();
    for _ in 0..5 {
        journal.add_rules(&[rule(false)]).unwrap();
    }
    copy_in_use(&folder)
}

fn copy_in_use(folder: &TempDir) -> TempDir {
    let copy = tempdir().unwrap();
    for name in ["journal.db", "journal.db-wal"] {
        fs::copy(folder.path().join(name), copy.path().join(name)).unwrap();
    }
    copy
}

#[test]
fn a_log_with_a_gap_is_named_and_left_alone_and_a_torn_end_is_only_a_crash() {
    let files = |folder: &TempDir| {
        ["journal.db", "journal.db-wal"].map(|name| fs::read(folder.path().join(name)).ok())
    };
    let spoilt = |spoil: fn(&mut Vec<u8>)| {
        let folder = killed();
        let log = folder.path().join("journal.db-wal");
        let mut bytes = fs::read(&log).unwrap();
        spoil(&mut bytes);
        fs::write(log, bytes).unwrap();
        folder
    };
    let (orphaned, newer) = (killed(), killed());
    fs::remove_file(orphaned.path().join("journal.db")).unwrap();
    let other = raw(&newer);
    other.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    other.execute_batch("PRAGMA user_version = 999").unwrap();
    drop(other);
    for (folder, expected) in [
        (spoilt(|log| log[17] ^= 1), "journal.db-wal, cannot be read"),
        (spoilt(|log| log[..5000].fill(0)), "journal.db-wal, cannot be read"),
        (spoilt(|log| log[20_000] ^= 1), "journal.db-wal, cannot be read"),
        (orphaned, "only its log"),
        (newer, "newer Tipwright"),
    ] {
        let before = files(&folder);
        for opened in [Journal::open_read_only(folder.path(), clock()), open(&folder)] {
            let error = opened.err().expect(expected).to_string();
            assert!(error.contains(expected), "{error}");
        }
        assert!(files(&folder) == before, "{expected}");
    }

    let rules = |folder: TempDir| open(&folder).unwrap().rules().unwrap().len();
    assert_eq!(rules(killed()), 5);
    assert_eq!(rules(spoilt(|log| log.truncate(log.len() - 100))), 4);
    // A power cut can store the end of a transaction and not its start.
    assert_eq!(rules(spoilt(|log| *log.iter_mut().nth_back(5000).unwrap() ^= 1)), 4);
}

#[test]
fn a_log_that_has_started_again_over_its_old_frames_is_sound() {
    let folder = tempdir().unwrap();
    let journal = open(&folder).unwrap();
    for _ in 0..5 {
        journal.add_rules(&[rule(false)]).unwrap();
    }
    raw(&folder).execute_batch("PRAGMA wal_checkpoint(RESTART)").unwrap();
    journal.add_rules(&[rule(false)]).unwrap();
    let copy = copy_in_use(&folder);
    assert_eq!(open(&copy).unwrap().rules().unwrap().len(), 6);
}

#[test]
fn not_even_sql_edits_or_deletes_the_record() {
    let folder = folder_with_a_run();
    for sql in [
        "UPDATE entries SET body = ''",
        "DELETE FROM entries",
        "DELETE FROM runs",
        "DELETE FROM rules",
        "UPDATE rule_events SET change = 'retired'",
        "DELETE FROM rule_events",
    ] {
        assert!(raw(&folder).execute(sql, []).unwrap_err().to_string().contains("never"), "{sql}");
    }
}

#[test]
fn a_full_disk_loses_nothing_and_can_be_recovered_from() {
    let folder = tempdir().unwrap();
    let journal = open(&folder).unwrap();
    let run = begin(&journal);
    let long = "word ".repeat(5000);
    journal.limit_size(0).unwrap();
    assert!(matches!(journal.finish_run(run, Status::Done, &long), Err(Error::DiskFull)));
    assert_eq!(journal.entries(run).unwrap().len(), 1);
    journal.limit_size(u32::MAX).unwrap();
    assert_eq!(journal.finish_run(run, Status::Done, &long).unwrap().status, Status::Done);
}
