//! The measurement files and thumbnails that have been fetched. Each is asked for when first shown.

use std::cell::OnceCell;
use std::collections::{HashMap, VecDeque};

use api::{Error, GalleryRequest, GalleryResponse, Request, Response, Thumbnail};
use data::{Conductance, DataFile, Selection, Shape};

use super::Calls;

/// Each is more than can be in view at once.
const KEPT_IMAGES: usize = 3;
const KEPT_FILES: usize = 24;
const KEPT_THUMBNAILS: usize = 600;

#[derive(Default)]
pub struct Gallery {
    /// Oldest first.
    files: VecDeque<(String, Result<Loaded, String>)>,
    /// `None` for a file that cannot be read.
    thumbnails: HashMap<String, Option<Preview>>,
    loads: u64,
}

pub struct Loaded {
    pub data: DataFile,
    /// Of a sweep of the current against the bias.
    pub conductance: Option<Conductance>,
    /// Tells this load from every other.
    pub revision: u64,
}

pub struct Preview {
    pub thumbnail: Thumbnail,
    pub texture: OnceCell<egui::TextureHandle>,
}

impl Gallery {
    pub fn file(&self, file: &str, calls: &mut Calls) -> Option<&Result<Loaded, String>> {
        let known = self.files.iter().find(|(name, _)| name == file);
        if known.is_none() {
            calls.send_once(Request::Gallery(GalleryRequest::Load { file: file.into() }));
        }
        known.map(|(_, loaded)| loaded)
    }

    pub fn preview(&self, file: &str, calls: &mut Calls) -> Option<&Preview> {
        let known = self.thumbnails.get(file);
        if known.is_none() {
            calls.send_once(Request::Gallery(GalleryRequest::Thumbnail { file: file.into() }));
        }
        known?.as_ref()
    }

    pub(super) fn clear(&mut self) {
        *self = Self { loads: self.loads, ..Self::default() };
    }

    /// It may have changed on disk.
    pub fn forget(&mut self, file: &str) {
        self.files.retain(|(name, _)| name != file);
    }

    pub(super) fn add_file(&mut self, file: String, answer: Result<Response, Error>) {
        self.loads += 1;
        let loaded = match answer {
            Ok(Response::Gallery(GalleryResponse::File(bytes))) => load(&bytes, self.loads),
            Ok(_) => Err(format!("{file} did not arrive.")),
            Err(error) => Err(error.message),
        };
        self.files.push_back((file, loaded));
        let is_image = |loaded: &Loaded| matches!(loaded.data.shape, Shape::Image { .. });
        let images: Vec<usize> = (0..self.files.len())
            .filter(|&n| self.files[n].1.as_ref().is_ok_and(is_image))
            .collect();
        if images.len() > KEPT_IMAGES {
            self.files.remove(images[0]);
        } else if self.files.len() > KEPT_FILES {
            self.files.pop_front();
        }
    }

    pub(super) fn add_thumbnail(&mut self, file: String, answer: Result<Response, Error>) {
        if self.thumbnails.len() == KEPT_THUMBNAILS {
            self.thumbnails.clear();
        }
        let preview = match answer {
            Ok(Response::Gallery(GalleryResponse::Thumbnail(thumbnail))) => {
                Some(Preview { thumbnail, texture: OnceCell::new() })
            }
            _ => None,
        };
        self.thumbnails.insert(file, preview);
    }
}

fn load(bytes: &[u8], revision: u64) -> Result<Loaded, String> {
    let data = data::read(bytes).map_err(|cause| cause.to_string())?;
    let conductance = match data.shape {
        Shape::Sweep { .. } => {
            data.measure(&Selection::default()).ok().and_then(|it| it.conductance)
        }
        Shape::Image { .. } => None,
    };
    Ok(Loaded { data, conductance, revision })
}
