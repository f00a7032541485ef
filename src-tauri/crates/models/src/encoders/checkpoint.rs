//! Reads a safetensors file piecemeal, so that the embedding tables can stay on disk.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::tuning::Tuning;
use crate::hub::HubError;

pub struct Checkpoint {
    path: PathBuf,
    file: Mutex<File>,
    tensors: Metadata,
    data_start: u64,
    tuning: Option<Tuning>,
}

/// Where a tensor's bytes lie in the file.
pub struct Stored(Range<u64>);

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self, HubError> {
        let damaged = || HubError::Damaged(path.into());
        let mut file = File::open(path).map_err(HubError::at(path))?;
        let file_bytes = file.metadata().map_err(HubError::at(path))?.len();
        let mut header_bytes = [0; 8];
        file.read_exact(&mut header_bytes).map_err(|_| damaged())?;
        let header = std::io::BufReader::new((&file).take(u64::from_le_bytes(header_bytes)));
        let tensors: Metadata = serde_json::from_reader(header).map_err(|_| damaged())?;
        let data_start = file.stream_position().map_err(HubError::at(path))?;
        if data_start + tensors.data_len() as u64 != file_bytes {
            return Err(damaged());
        }
        Ok(Self { path: path.into(), file: Mutex::new(file), tensors, data_start, tuning: None })
    }

    /// [`Self::read`] then gives the tuned values.
    pub fn tuned(self, tuning: Option<&'static [u8]>) -> super::Result<Self> {
        Ok(Self { tuning: tuning.map(Tuning::new).transpose()?, ..self })
    }

    /// Models with a head keep the encoder's tensors under a prefix, which `name` leaves out.
    pub fn find(&self, name: &str) -> Result<Stored, HubError> {
        let under = |prefix: &&str| self.tensors.info(&format!("{prefix}{name}"));
        let info = ["", "bert.", "deberta."].iter().find_map(under);
        let info = info.filter(|info| info.dtype == Dtype::F32).ok_or_else(|| self.damaged())?;
        let (start, end) = info.data_offsets;
        Ok(Stored(self.data_start + start as u64..self.data_start + end as u64))
    }

    /// The elements of the named tensors, one tensor after another.
    pub fn read(&self, names: impl IntoIterator<Item = String>) -> super::Result<Vec<f32>> {
        let mut values = Vec::new();
        for name in names {
            let (stored, start) = (self.find(&name)?, values.len());
            values.resize(start + (stored.0.end - stored.0.start) as usize / size_of::<f32>(), 0.0);
            self.read_row(&stored, 0, &mut values[start..])?;
            if let Some(tuning) = &self.tuning
                && let Some(change) = tuning.change(&name)?
            {
                let changes: Vec<f32> = change.flatten_all()?.to_vec1()?;
                values[start..]
                    .iter_mut()
                    .zip(changes)
                    .for_each(|(value, change)| *value += change);
            }
        }
        Ok(values)
    }

    /// Fills `row` from a table whose rows are of that length.
    pub fn read_row(&self, table: &Stored, index: u32, row: &mut [f32]) -> Result<(), HubError> {
        const { assert!(cfg!(target_endian = "little"), "safetensors files are little-endian") };
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(row);
        let start = table.0.start + u64::from(index) * bytes.len() as u64;
        if start + bytes.len() as u64 > table.0.end {
            return Err(self.damaged());
        }
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.read_exact(bytes))
            .map_err(HubError::at(&self.path))
    }

    fn damaged(&self) -> HubError {
        HubError::Damaged(self.path.clone())
    }
}
