//! Connections, transactions and migrations.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::lock::NoWriter;
use crate::pin::Pin;
use crate::{Error, Result, damage};

pub(crate) const FILE: &str = "journal.db";

/// Only ever add to the end.
const MIGRATIONS: &[M] = &[
    M::up(concat!(
        include_str!("../migrations/01-start.sql"),
        include_str!("../migrations/01-recall.sql"),
        include_str!("../migrations/01-stages.sql"),
    )),
    M::up(include_str!("../migrations/02-stretches.sql")),
    M::up(include_str!("../migrations/03-early-imports.sql")),
    M::up(include_str!("../migrations/04-run-counts.sql")),
    M::up(include_str!("../migrations/05-ground.sql")),
    M::up(include_str!("../migrations/06-replaced-words.sql")),
    M::up(include_str!("../migrations/07-searcher-and-places.sql")),
];

/// A journal up to this size is checked whole before it is written to. In a larger one that would
/// slow every start, so damage is reported by the first query to meet it.
const MOST_PAGES_CHECKED: u32 = 2048;

/// More than the journal has.
const CACHED_STATEMENTS: usize = 160;

pub(crate) struct Database {
    /// `None` for a database in memory, which is read through its writer.
    path: Option<PathBuf>,
    /// Before the writer, since the last connection to close folds the log into the file.
    idle_readers: Mutex<Vec<Connection>>,
    writer: Option<Mutex<Connection>>,
    waiting_writes: AtomicUsize,
    /// After the connections, whose locks closing it would undo.
    pin: Option<Pin>,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        damage::check(folder)?;
        if !path.try_exists().map_err(Error::file(&path))? {
            create(&path)?;
        }
        let mut db = connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // Closing would fold the log into a file that has been refused.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        version(&db, &path)?;
        check_pages(&db)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        db.pragma_update(None, "journal_mode", "wal")?;
        // An intent must outlive a power cut, and on macOS a plain sync stops short of the disk.
        db.pragma_update(None, "synchronous", "full")?;
        db.pragma_update(None, "fullfsync", true)?;
        migrate(&mut db)?;
        let mut database = Self::new(Some(path.clone()), Some(db));
        database.pin = Pin::take(&path);
        Ok(database)
    }

    pub fn open_read_only(folder: &Path) -> Result<Self> {
        if let Some(_no_writer) = NoWriter::probe(folder)? {
            damage::check(folder)?;
        }
        let database = Self::new(Some(folder.join(FILE)), None);
        database.read(|_| Ok(()))?;
        Ok(database)
    }

    pub fn in_memory() -> Result<Self> {
        Ok(Self::new(None, Some(empty()?)))
    }

    fn new(path: Option<PathBuf>, writer: Option<Connection>) -> Self {
        let writer = writer.map(Mutex::new);
        let (idle_readers, waiting_writes) = Default::default();
        Self { path, idle_readers, writer, waiting_writes, pin: None }
    }

    pub fn is_read_only(&self) -> bool {
        self.writer.is_none()
    }

    /// Commits if `write` succeeds, and otherwise changes nothing.
    pub fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let writer = self.writer.as_ref().ok_or(Error::ReadOnly)?;
        self.waiting_writes.fetch_add(1, Ordering::Relaxed);
        let mut db = writer.lock();
        self.waiting_writes.fetch_sub(1, Ordering::Relaxed);
        transact(&mut db, TransactionBehavior::Immediate, write)
    }

    pub fn fold_log(&self) -> Result<()> {
        let Some(writer) = &self.writer else { return Ok(()) };
        let db = writer.lock();
        let patience_ms: u32 = db.pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
        db.busy_timeout(Duration::ZERO)?;
        let folded = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        db.busy_timeout(Duration::from_millis(patience_ms.into()))?;
        Ok(folded?)
    }

    /// Another write waits for the one under way.
    pub fn is_awaited(&self) -> bool {
        self.waiting_writes.load(Ordering::Relaxed) > 0
    }

    /// For a statement that only reads, but that SQLite refuses within a transaction.
    pub fn outside_transaction<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        match (&self.path, &self.writer) {
            (Some(path), _) => read(&reader(path)?.map_or_else(empty, Ok)?),
            (None, writer) => read(&writer.as_ref().ok_or(Error::ReadOnly)?.lock()),
        }
    }

    /// All the queries of `read` see the same commit.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let Some(path) = &self.path else { return self.write(read) };
        let idle = self.idle_readers.lock().pop();
        let Some(mut db) = idle.map_or_else(|| reader(path), |db| Ok(Some(db)))? else {
            return read(&empty()?);
        };
        let value = transact(&mut db, TransactionBehavior::Deferred, read);
        self.idle_readers.lock().push(db);
        value
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.pin.iter().for_each(Pin::release);
    }
}

fn transact<T>(
    db: &mut Connection,
    behavior: TransactionBehavior,
    work: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    let transaction = db.transaction_with_behavior(behavior)?;
    let value = work(&transaction)?;
    transaction.commit()?;
    Ok(value)
}

/// Under another name first, so that an empty file with the journal's name is always damage.
fn create(path: &Path) -> Result<()> {
    let blank = path.with_extension("new");
    let db = connect(&blank, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
    db.pragma_update(None, "journal_mode", "wal")?;
    drop(db);
    fs::rename(blank, path).map_err(Error::file(path))
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    // SQLite would take a relative path that starts with `file:` for a URI.
    let path = std::path::absolute(path).map_err(Error::file(path))?;
    keeping_statements(Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?)
}

fn keeping_statements(db: Connection) -> Result<Connection> {
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise SQLite compiles a statement again each time that a limit is bound, or a column
    // that a partial index names.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db)
}

/// `None` until a writer has created the journal.
fn reader(path: &Path) -> Result<Option<Connection>> {
    if !path.try_exists().map_err(Error::file(path))? {
        return Ok(None);
    }
    let db = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    match version(&db, path)? {
        0 => Ok(None),
        version if version < MIGRATIONS.len() => Err(Error::Older(path.into())),
        _ => Ok(Some(db)),
    }
}

fn empty() -> Result<Connection> {
    let mut db = keeping_statements(Connection::open_in_memory()?)?;
    migrate(&mut db)?;
    Ok(db)
}

fn migrate(db: &mut Connection) -> Result<()> {
    Ok(Migrations::from_slice(MIGRATIONS).to_latest(db)?)
}

/// How many migrations the file has had. Refuses a file that this build cannot understand.
fn version(db: &Connection, path: &Path) -> Result<usize> {
    let (version, is_blank, has_entries): (i64, bool, bool) = db.query_row(
        "SELECT user_version, NOT EXISTS (SELECT 1 FROM sqlite_schema),
                EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'entries')
         FROM pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match usize::try_from(version) {
        Ok(0) if is_blank => Ok(0),
        Ok(version) if version > MIGRATIONS.len() => Err(Error::Newer(path.into())),
        Ok(version @ 1..) if has_entries => Ok(version),
        _ => Err(Error::Foreign(path.into())),
    }
}

fn check_pages(db: &Connection) -> Result<()> {
    let pages: u32 = db.pragma_query_value(None, "page_count", |row| row.get(0))?;
    if pages > MOST_PAGES_CHECKED {
        return Ok(());
    }
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Error::Damaged("a page of it is malformed".into())) }
}
