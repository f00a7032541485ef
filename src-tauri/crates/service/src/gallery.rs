//! Saved and opened measurements, and where on the sample they lie.

mod thumbnail;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use api::{
    Body, Error, FoundRun, GalleryRequest, GalleryResponse, Place, Response, RunFilter, Site,
};
use data::{DataFile, Export, Selection};

use crate::errors::{failed, of_journal, usage};
use crate::{Core, write_new_file};

/// The window holds the whole of a file that it shows.
const LARGEST_FILE_MIB: u64 = 128;
const MOST_WORDS: usize = 16;
/// Of scans, and again of spectra.
const MOST_SITES: u32 = 100;

impl Core {
    pub(crate) async fn gallery(
        self: &Arc<Self>,
        request: GalleryRequest,
    ) -> Result<Response, Error> {
        self.off_thread(move |core| core.look_up(request)).await
    }

    fn look_up(&self, request: GalleryRequest) -> Result<Response, Error> {
        let found = match request {
            GalleryRequest::Find { filter, limit } => {
                GalleryResponse::Runs(self.find(&filter, limit)?)
            }
            GalleryRequest::Sites => GalleryResponse::Sites(self.sites().map_err(failed)?),
            GalleryRequest::Load { file } => GalleryResponse::File(self.measurement(&file)?.0),
            GalleryRequest::Thumbnail { file } => {
                let thumbnail = thumbnail::of(&self.measurement(&file)?.1);
                GalleryResponse::Thumbnail(thumbnail.map_err(cannot("draw", &file))?)
            }
            GalleryRequest::Measure { file, channel, columns, rows } => {
                let selection = Selection { channel: Some(channel), ..Selection::default() };
                let part = self.measurement(&file)?.1.cropped(&columns, &rows);
                let measured = part.and_then(|part| part.measure(&selection));
                return Ok(Response::Text(measured.map_err(cannot("measure", &file))?.to_string()));
            }
            GalleryRequest::Export { file, channel, to } => {
                let selection = Selection { channel, ..Selection::default() };
                let (_, data) = self.measurement(&file)?;
                let bytes = Export::of(&to).and_then(|format| data.export(format, &selection));
                write_new_file(&to, bytes.map_err(cannot("export", to.display()))?)?;
                return Ok(Response::Text(format!("Wrote {}.", to.display())));
            }
        };
        Ok(Response::Gallery(found))
    }

    fn find(&self, filter: &RunFilter, limit: u32) -> Result<Vec<FoundRun>, Error> {
        // The window prints a true minus sign, and the journal a hyphen.
        let words = filter.words.replace('−', "-");
        let words: Vec<&str> = words.split_whitespace().collect();
        if words.len() > MOST_WORDS {
            return Err(usage(format!("A search of runs takes at most {MOST_WORDS} words.")));
        }
        let journal = self.journal();
        let stretch = filter.stretch.as_deref();
        stretch.map(|name| journal.stretch_named(name)).transpose().map_err(of_journal)?;
        let runs = journal.find_runs(
            &words,
            (filter.mode, filter.status),
            filter.measured,
            stretch,
            limit,
        );
        let found = runs.map_err(failed)?.into_iter().map(|run| {
            let (files, cover) = journal.files_of(run.id).map_err(failed)?;
            let stretch = journal.stretch_of(run.id).map_err(failed)?;
            Ok(FoundRun { run, files, cover, stretch })
        });
        found.collect()
    }

    fn sites(&self) -> journal::Result<Vec<Site>> {
        let (journal, instrument) = (self.journal(), &self.parts.address);
        let saved = journal.last_measurements(instrument, MOST_SITES)?;
        let Some(oldest) = saved.first() else { return Ok(Vec::new()) };
        let change = journal.last_change_of_ground(instrument, oldest.entry.id)?;
        let site = |journal::Match { entry, simulated }| {
            let Body::Outcome { action, read_back, file: Some(file), .. } = entry.body else {
                return None;
            };
            let place = match read_back.filter(|_| action.kind() == spm::ActionKind::Scan) {
                Some(settings) => Place::Frame(settings.scan.frame),
                // A file that has been taken away has no place any more.
                None => {
                    let header = self.measurement(&file).ok()?.1.header;
                    header.position.map(Place::Point).or(header.frame.map(Place::Frame))?
                }
            };
            let is_left_behind = Some(entry.id) < change;
            Some(Site { run: entry.run?, file, place, simulated, is_left_behind })
        };
        Ok(saved.into_iter().filter_map(site).collect())
    }

    fn measurement(&self, file: &str) -> Result<(Vec<u8>, DataFile), Error> {
        let bytes = load(&self.journal().folder().join(file)).map_err(cannot("read", file))?;
        let measurement = data::read(&bytes).map_err(cannot("read", file))?;
        Ok((bytes, measurement))
    }
}

fn cannot<E: Display>(verb: &str, file: impl Display) -> impl FnOnce(E) -> Error {
    move |cause| usage(format!("Cannot {verb} {file}: {cause}."))
}

fn load(path: &Path) -> io::Result<Vec<u8>> {
    let about = path.metadata()?;
    if !about.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if about.len() > LARGEST_FILE_MIB << 20 {
        let remedy = "`tipwright inspect` takes larger files";
        return Err(io::Error::other(format!("it is over {LARGEST_FILE_MIB} MiB; {remedy}")));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(about.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
