//! Saved and opened measurements, and where on the sample they lie.

use std::sync::Arc;

use api::{Error, GalleryRequest, Response};

use crate::Core;

impl Core {
    pub(crate) async fn gallery(
        self: &Arc<Self>,
        request: GalleryRequest,
    ) -> Result<Response, Error> {
        match request {}
    }
}
