//! Reading files. The format is told from the content, since `.dat` names several.

mod dat;
mod fields;
mod gsf;
mod sxm;

use std::io::{Cursor, Read, Seek};

use crate::{DataFile, Error, Signal};

/// A caller need not load more than one byte past this to have a file refused.
pub const MAX_FILE_BYTES: usize = 512 << 20;
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Reads a Nanonis `.sxm` or `.dat` file or a Gwyddion `.gsf` file.
pub fn read(bytes: &[u8]) -> Result<DataFile, Error> {
    read_some(Cursor::new(bytes), |_| true)
}

/// [`read`], for those who need few channels. Of an `.sxm`, only the planes that `wanted` picks are
/// loaded, or all if it picks none. It is shown the signals without their values.
pub fn read_some(
    mut source: impl Read + Seek,
    wanted: impl Fn(&Signal) -> bool,
) -> Result<DataFile, Error> {
    let length = usize::try_from(source.seek(std::io::SeekFrom::End(0))?).unwrap_or(usize::MAX);
    within("the file", length, MAX_FILE_BYTES)?;
    let start = first_bytes(&mut source, length.min(128))?;
    let opening = fields::nanonis_text(&start);
    let opens_with = |signature| opening.trim_start().starts_with(signature);
    if length == 0 {
        Err(Error::Empty)
    } else if opens_with(":NANONIS_VERSION:") {
        sxm::read(&mut source, length, &wanted)
    } else if opens_with("Experiment") {
        within("the sweep", length, dat::MAX_TEXT_BYTES)?;
        dat::read(&first_bytes(&mut source, length)?)
    } else if opens_with(crate::header::GSF_SIGNATURE) {
        gsf::read(&first_bytes(&mut source, length)?)
    } else if ["[Parameter]", "[Paramet32]", "[Paramco"].into_iter().any(opens_with) {
        Err(Error::Createc)
    } else {
        Err(Error::Foreign)
    }
}

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

fn first_bytes(source: &mut dyn Source, count: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; count];
    source.rewind()?;
    source.read_exact(&mut bytes)?;
    Ok(bytes)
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

/// Whether the samples, of four bytes each, are as many as the header says.
fn check_size(data_bytes: usize, pixels: usize, lines: usize, planes: usize) -> Result<(), Error> {
    let promised = [pixels, lines, planes].into_iter().fold(4, usize::saturating_mul);
    within("the data that its header announces", promised, MAX_FILE_BYTES)?;
    let sizes =
        || format!("its header announces {promised} bytes of data, and {data_bytes} follow");
    match data_bytes.cmp(&promised) {
        std::cmp::Ordering::Less => Err(Error::Truncated(sizes())),
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Greater => Err(Error::Malformed(sizes())),
    }
}
