//! Reading conversations, notebooks and the headers of data files into the archive.

mod folder;
mod known;
mod lines;
mod notebook;
mod when;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use api::{ImportReport, Progress};
use jiff::civil::Time;
use jiff::tz::TimeZone;
use journal::{NewImport, Source};
use record::{Body, EntryId};
use sha2::{Digest, Sha256};
use spm::Timestamp;

pub use self::folder::Watcher;
pub(crate) use self::notebook::is_caption;
use self::when::When;
use crate::{Error, Memory, Onlooker, Result};

const MOST_TEXT_BYTES: usize = 64 << 20;
const MOST_ENTRY_BYTES: usize = 1 << 20;
const MOST_ENTRIES: usize = 1_000_000;
const MOST_LABEL_BYTES: usize = 500;

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Data(#[from] data::Error),
    #[error(transparent)]
    Journal(#[from] Error),
    #[error("its name does not end in .jsonl, .md, .txt, .sxm or .dat")]
    UnknownKind,
    #[error("it is larger than {} MB", .0 >> 20)]
    TooLarge(usize),
    #[error("it has more than {MOST_ENTRIES} entries")]
    TooMany,
    #[error("it is not Unicode text. Save it as UTF-8")]
    NotText,
    #[error("line {0}: {1}")]
    Line(usize, String),
}

#[derive(Clone, Copy)]
enum Kind {
    Lines,
    Notebook,
    Data,
}

/// One entry as its file gives it.
#[derive(Clone, Debug, Default, PartialEq)]
struct Item {
    line: usize,
    at: Option<When>,
    /// As an export marks a time that was guessed.
    is_time_guessed: bool,
    /// The entry that it stands for, in the data folder that exported it.
    exported_as: Option<EntryId>,
    thread: String,
    /// Where the file gives none, the line stands for it.
    reference: Option<String>,
    speaker: String,
    text: String,
    caveat: Option<String>,
    simulated: bool,
}

impl Memory {
    /// Adds what is new in these files and folders; of each file everything or nothing. The words
    /// can be searched at once, and their meaning after [`Self::index`].
    pub fn import(&self, paths: &[PathBuf], onlooker: &Onlooker) -> Result<ImportReport> {
        let mut report = ImportReport::default();
        let mut files = Vec::new();
        for path in paths {
            if path.is_dir() {
                files.extend(folder::files(path, self.journal.folder(), &mut report.problems));
            } else {
                files.push(path.clone());
            }
        }
        for (done, file) in (0..).zip(&files) {
            let progress = Progress { task: "Importing".into(), done, total: files.len() as u64 };
            if files.len() > 1 && onlooker(progress).is_break() {
                return Err(Error::GaveWay);
            }
            self.import_file(file, &mut report, onlooker)?;
        }
        Ok(report)
    }

    fn import_file(
        &self,
        file: &Path,
        report: &mut ImportReport,
        onlooker: &Onlooker,
    ) -> Result<()> {
        let read =
            Stamp::of(file).map_err(Problem::from).and_then(|stamp| Ok((stamp, self.read(file)?)));
        let (stamp, (items, own)) = match read {
            Ok(read) => read,
            Err(Problem::Journal(error)) => return Err(error),
            Err(problem) => {
                report
                    .problems
                    .push(format!("Nothing was imported from {}: {problem}.", file.display()));
                return Ok(());
            }
        };
        let is_undated = items.iter().any(|item| item.at.is_none());
        let count = items.len() as u32 + own;
        let mut entries = entries(items, &stamp);
        self.drop_early_imports(&stamp.path, &mut entries)?;
        let (task, total) = (format!("Importing {}", file.display()), entries.len() as u64);
        let progress = |done| onlooker(Progress { task: task.clone(), done: done as u64, total });
        let added = self.journal.import(stamp.source(), &entries, progress)?;
        if is_undated && added > 0 {
            let file = file.display();
            report
                .notes
                .push(format!("What has no date in {file} is dated by the file's last change."));
        }
        report.files += 1;
        report.added += added;
        report.known += count - added;
        Ok(())
    }

    /// Leaves out what this data folder exported, and counts that.
    fn read(&self, file: &Path) -> Result<(Vec<Item>, u32), Problem> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let (items, own) = match kind(file).ok_or(Problem::UnknownKind)? {
            Kind::Lines => {
                let mut items = within_limits(lines::read(&load_text(file)?)?)?;
                let own = self.drop_own_lines(&mut items)?;
                gather_threads(&mut items);
                return Ok((items, own));
            }
            Kind::Notebook => {
                let (text, own) = self.blank_own_blocks(&load_text(file)?)?;
                (notebook::read(&text, &name)?, own)
            }
            Kind::Data => {
                (vec![header(&data::read(&load(file, data::MAX_FILE_BYTES)?)?, &name)], 0)
            }
        };
        Ok((within_limits(items)?, own))
    }
}

/// A file as it is at one moment.
#[derive(Clone, PartialEq)]
struct Stamp {
    path: String,
    modified: Timestamp,
    size_and_time: String,
}

impl Stamp {
    fn of(file: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(file)?;
        let modified = metadata.modified()?.try_into().map_err(io::Error::other)?;
        let path = std::path::absolute(file)?.display().to_string();
        Ok(Self { path, modified, size_and_time: format!("{} {modified}", metadata.len()) })
    }

    fn source(&self) -> Source<'_> {
        Source { path: &self.path, stamp: &self.size_and_time }
    }
}

fn kind(file: &Path) -> Option<Kind> {
    match file.extension()?.to_str()?.to_lowercase().as_str() {
        "jsonl" | "ndjson" => Some(Kind::Lines),
        "md" | "markdown" | "txt" => Some(Kind::Notebook),
        "sxm" | "dat" => Some(Kind::Data),
        _ => None,
    }
}

fn within_limits(items: Vec<Item>) -> Result<Vec<Item>, Problem> {
    let is_too_long = |item: &&Item| {
        let labels = [&item.thread, &item.speaker].into_iter().chain(&item.reference);
        let bytes = item.text.len() + item.caveat.as_ref().map_or(0, String::len);
        bytes > MOST_ENTRY_BYTES || labels.map(String::len).max() > Some(MOST_LABEL_BYTES)
    };
    match items.iter().find(is_too_long) {
        Some(item) => Err(Problem::Line(
            item.line,
            format!("a text may have 1 MB, and a thread, speaker or ref {MOST_LABEL_BYTES} bytes"),
        )),
        None if items.len() > MOST_ENTRIES => Err(Problem::TooMany),
        None => Ok(items),
    }
}

fn load(file: &Path, most_bytes: usize) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    let is_too_large = fs::metadata(file)?.len() > most_bytes as u64
        || File::open(file)?.take(most_bytes as u64 + 1).read_to_end(&mut bytes)? > most_bytes;
    if is_too_large { Err(Problem::TooLarge(most_bytes)) } else { Ok(bytes) }
}

fn load_text(file: &Path) -> Result<String, Problem> {
    match encoding_rs::UTF_8.decode(&load(file, MOST_TEXT_BYTES)?) {
        (text, _, false) if !text.contains('\0') => {
            Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
        }
        _ => Err(Problem::NotText),
    }
}

fn header(file: &data::DataFile, name: &str) -> Item {
    let is_ours = file.header.get("Tipwright>Time zone") == Some("UTC");
    let when = |time| match is_ours {
        true => TimeZone::UTC.to_timestamp(time).ok().map(When::Exact),
        false => Some(When::Local(time)),
    };
    Item {
        at: file.header.time.and_then(when),
        reference: Some("header".into()),
        text: format!("{name}: {}", file.headline()),
        simulated: file.header.simulated,
        ..Item::default()
    }
}

/// The turns of a thread come together, since recall reads each beside its neighbours. But where two
/// threads have turns with one date and no time, only the file's order tells which is newer.
fn gather_threads(items: &mut [Item]) {
    let mut threads = HashMap::new();
    let mut dated = items.iter().filter_map(|item| match item.at? {
        When::Local(at) if at.time() == Time::midnight() => Some((at, &item.thread)),
        _ => None,
    });
    if dated.all(|(at, thread)| *threads.entry(at).or_insert(thread) == thread) {
        let mut starts = HashMap::new();
        items.sort_by_cached_key(|item| *starts.entry(item.thread.clone()).or_insert(item.line));
    }
}

fn entries(items: Vec<Item>, stamp: &Stamp) -> Vec<NewImport> {
    let mut repeats = HashMap::<_, u32>::new();
    let entry = |item: Item| {
        let Item { line, at: when, thread, reference, speaker, text, simulated, .. } = item;
        // Neither the path nor the line, so that a file that was moved or added to is still known.
        let mut fingerprint = |at: Option<String>| -> [u8; 16] {
            let fields = serde_json::json!([at, thread, reference, speaker, text]);
            let identity = Sha256::digest(fields.to_string());
            let repeat = repeats.entry(identity).and_modify(|count| *count += 1).or_default();
            let digest =
                Sha256::new_with_prefix(identity).chain_update(repeat.to_le_bytes()).finalize();
            std::array::from_fn(|place| digest[place])
        };
        let at = when.and_then(When::timestamp);
        let by_instant = fingerprint(at.map(|at| at.to_string()));
        // A local time counts as it is written, which is the same in every time zone.
        let (fingerprint, early_fingerprint) = match when {
            Some(When::Local(written)) => {
                (fingerprint(Some(written.to_string())), Some(by_instant))
            }
            _ => (by_instant, None),
        };
        let reference = reference.unwrap_or_else(|| format!("line {line}"));
        NewImport {
            fingerprint,
            early_fingerprint,
            at: at.unwrap_or(stamp.modified),
            body: Body::Imported {
                thread,
                reference,
                speaker,
                text,
                source: stamp.path.clone(),
                simulated,
                is_time_guessed: Some(item.is_time_guessed || at.is_none()),
                caveat: item.caveat,
            },
        }
    };
    items.into_iter().map(entry).collect()
}
