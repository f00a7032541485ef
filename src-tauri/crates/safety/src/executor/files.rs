//! Saving measurements in the data folder, never over an earlier one.

use std::path::Path;
use std::{fs, io};

use record::RunId;
use spm::Measurement;

const FOLDER: &str = "scans";

/// Returns the file's name relative to the data folder.
pub fn save(data_folder: &Path, run: RunId, measured: &Measurement) -> io::Result<String> {
    let comment = format!("Tipwright run {run}");
    let (bytes, extension, simulated) = match measured {
        Measurement::Image(image) => (data::sxm::write(image, &comment), "sxm", image.simulated),
        Measurement::Spectrum(sweep) => (data::dat::write(sweep, &comment), "dat", sweep.simulated),
    };
    let mark = if simulated { "-simulated" } else { "" };
    fs::create_dir_all(data_folder.join(FOLDER))?;
    let mut number = 0;
    loop {
        number += 1;
        let name = format!("{FOLDER}/run{:04}-{number:03}{mark}.{extension}", run.0);
        match journal::write_new(&data_folder.join(&name), &bytes) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            written => return written.map(|()| name),
        }
    }
}
