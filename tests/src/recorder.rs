//! A host that keeps what it is told.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Default)]
pub struct Recorder {
    pub notifications: Mutex<Vec<String>>,
    pub pages: Mutex<Vec<PathBuf>>,
    /// A clone of it is held for as long as the computer is kept awake.
    pub awake: Arc<()>,
    pub is_broken: bool,
}

impl service::Host for Recorder {
    fn notify(&self, text: &str) -> Result<(), String> {
        self.notifications.lock().push(text.to_owned());
        if self.is_broken { Err("no desktop".into()) } else { Ok(()) }
    }

    fn show(&self, page: &Path) -> Result<(), String> {
        self.pages.lock().push(page.to_owned());
        Ok(())
    }

    fn keep_awake(&self) -> Result<Box<dyn Send>, String> {
        Ok(Box::new(self.awake.clone()))
    }
}
