//! Reading files. The format is told from the content, since `.dat` names several.

mod dat;
mod fields;
mod gsf;
mod sxm;

use crate::{DataFile, Error};

/// A caller need not load more than one byte past this to have a file refused.
pub const MAX_FILE_BYTES: usize = 512 << 20;
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Reads a Nanonis `.sxm` or `.dat` file or a Gwyddion `.gsf` file.
pub fn read(bytes: &[u8]) -> Result<DataFile, Error> {
    within("the file", bytes.len(), MAX_FILE_BYTES)?;
    let opening = fields::nanonis_text(&bytes[..bytes.len().min(128)]);
    let opens_with = |signature| opening.trim_start().starts_with(signature);
    if bytes.is_empty() {
        Err(Error::Empty)
    } else if opens_with(":NANONIS_VERSION:") {
        sxm::read(bytes)
    } else if opens_with("Experiment") {
        dat::read(bytes)
    } else if opens_with(crate::header::GSF_SIGNATURE) {
        gsf::read(bytes)
    } else if ["[Parameter]", "[Paramet32]", "[Paramco"].into_iter().any(opens_with) {
        Err(Error::Createc)
    } else {
        Err(Error::Foreign)
    }
}

fn within(what: &'static str, bytes: usize, limit_bytes: usize) -> Result<(), Error> {
    if bytes <= limit_bytes { Ok(()) } else { Err(Error::TooLarge { what, limit_bytes }) }
}

/// What comes before `end`, and what comes after it.
fn split_header<'a>(bytes: &'a [u8], end: &[u8]) -> Result<(&'a [u8], &'a [u8]), Error> {
    let found = memchr::memmem::find(&bytes[..bytes.len().min(MAX_HEADER_BYTES)], end);
    let Some(length) = found else {
        within("the header", bytes.len(), MAX_HEADER_BYTES)?;
        return Err(Error::Truncated("it ends inside its header".to_owned()));
    };
    Ok((&bytes[..length], &bytes[length + end.len()..]))
}

/// The samples, once it is certain that they are as many as the header says.
fn samples(data: &[u8], pixels: usize, lines: usize, planes: usize) -> Result<&[[u8; 4]], Error> {
    let promised = [pixels, lines, planes].into_iter().fold(4, usize::saturating_mul);
    within("the data that its header announces", promised, MAX_FILE_BYTES)?;
    let sizes =
        || format!("its header announces {promised} bytes of data, and {} follow", data.len());
    match data.len().cmp(&promised) {
        std::cmp::Ordering::Less => Err(Error::Truncated(sizes())),
        std::cmp::Ordering::Equal => Ok(data.as_chunks().0),
        std::cmp::Ordering::Greater => Err(Error::Malformed(sizes())),
    }
}
