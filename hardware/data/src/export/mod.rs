//! Files for other programs.

mod csv;
mod gsf;
mod png;

use std::path::Path;

use crate::{DataFile, Error, Selection};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Export {
    /// One channel of an image as it was measured, for Gwyddion.
    Gsf,
    /// One channel of an image, levelled, with a scale bar.
    Png,
    /// A row for each pixel or point, with every channel unless one is selected.
    Csv,
}

impl Export {
    /// The format that a file's name asks for.
    pub fn of(file: &Path) -> Result<Self, Error> {
        let format = file.extension().and_then(|extension| extension.to_str()?.parse().ok());
        format.ok_or_else(|| Error::Unsuitable("end its name in .gsf, .png or .csv".to_owned()))
    }
}

impl DataFile {
    pub fn export(&self, format: Export, selection: &Selection) -> Result<Vec<u8>, Error> {
        let signal = self.select(selection)?;
        let image = || {
            let refusal =
                || Error::Unsuitable(format!("a sweep exports as .csv, not as .{format}"));
            self.field(signal, selection.region).ok_or_else(refusal)
        };
        match format {
            Export::Gsf => Ok(gsf::write(&self.header, signal, &image()?)),
            Export::Png => png::write(self, signal, image()?),
            Export::Csv => Ok(csv::write(
                self,
                selection.channel.is_some().then_some(signal),
                selection.region,
            )),
        }
    }
}
