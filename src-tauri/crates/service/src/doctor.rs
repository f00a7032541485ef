//! A first, read-only contact with an instrument.

use std::sync::Arc;

use api::{DoctorRequest, Error, Response};

use crate::Core;

impl Core {
    pub(crate) async fn doctor(
        self: &Arc<Self>,
        request: DoctorRequest,
    ) -> Result<Response, Error> {
        match request {}
    }
}
