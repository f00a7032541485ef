//! Saving measurements in the data folder, never over an earlier one.

use std::path::Path;
use std::{fs, io};

use record::RunId;
use spm::Measurement;

const FOLDER: &str = "scans";

/// The last numbers of the present run's files, so that a grid's thousandth spectrum does not try
/// a thousand names.
#[derive(Default)]
pub struct Files {
    run: Option<RunId>,
    images: u32,
    spectra: u32,
}

impl Files {
    /// Returns the file's name relative to the data folder.
    pub fn save(
        &mut self,
        data_folder: &Path,
        run: RunId,
        measured: &Measurement,
    ) -> io::Result<String> {
        if self.run != Some(run) {
            *self = Self { run: Some(run), ..Self::default() };
        }
        let comment = format!("Tipwright run {run}");
        let (bytes, extension, simulated, number) = match measured {
            Measurement::Image(it) => {
                (data::sxm::write(it, &comment), "sxm", it.simulated, &mut self.images)
            }
            Measurement::Spectrum(it) => {
                (data::dat::write(it, &comment), "dat", it.simulated, &mut self.spectra)
            }
        };
        let mark = if simulated { "-simulated" } else { "" };
        fs::create_dir_all(data_folder.join(FOLDER))?;
        loop {
            *number += 1;
            let name = format!("{FOLDER}/run{:04}-{number:03}{mark}.{extension}", run.0);
            match journal::write_new(&data_folder.join(&name), &bytes) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                written => return written.map(|()| name),
            }
        }
    }
}
