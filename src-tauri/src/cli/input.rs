//! Files and standard input, within a limit of size.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::thread;

use api::usage;
use tokio::sync::mpsc;

use super::Result;

const MOST_BYTES: u64 = 1 << 20;

pub fn read_file(path: &Path) -> Result<String> {
    File::open(path)
        .and_then(|file| within_limit(file, |file| io::read_to_string(file)))
        .map_err(|cause| usage(format!("Cannot read {}: {cause}.", path.display())))
}

/// For the commands that take a script either way.
pub fn script_from(file: Option<PathBuf>, argument: Option<String>) -> Result<String> {
    file.map_or(Ok(argument.unwrap_or_default()), |file| read_file(&file))
}

/// Stops reading at the limit, since a pipe or a device has no size to ask for.
fn within_limit<R: Read>(
    source: R,
    read: impl FnOnce(&mut io::Take<R>) -> io::Result<String>,
) -> io::Result<String> {
    let mut source = source.take(MOST_BYTES + 1);
    let text = read(&mut source);
    if source.limit() == 0 { Err(io::Error::other("it is larger than 1 MB")) } else { text }
}

/// The lines of standard input, which is left alone until the first is asked for.
#[derive(Default)]
pub struct Lines(Option<mpsc::Receiver<io::Result<String>>>);

impl Lines {
    /// Safe to cancel: no line is lost.
    pub async fn next(&mut self) -> Result<Option<String>> {
        let line = self.0.get_or_insert_with(start_reading).recv().await.transpose();
        line.map_err(|cause| usage(format!("Cannot read a line of standard input: {cause}.")))
    }
}

/// On a thread of its own, because a read from a terminal cannot be cancelled.
fn start_reading() -> mpsc::Receiver<io::Result<String>> {
    let (sender, receiver) = mpsc::channel(1);
    thread::spawn(move || {
        loop {
            let line = within_limit(io::stdin().lock(), |stdin| {
                let mut line = String::new();
                stdin.read_line(&mut line).map(|_| line)
            });
            let is_last = line.is_err();
            let line = match line {
                Ok(line) if line.is_empty() => return,
                line => line.map(|line| line.trim_end_matches(['\r', '\n']).to_owned()),
            };
            if sender.blocking_send(line).is_err() || is_last {
                return;
            }
        }
    });
    receiver
}
