//! Settings, connection tests and named stretches of work.

use std::sync::Arc;

use api::{Error, Response, SetupRequest};

use crate::Core;

impl Core {
    pub(crate) async fn setup(self: &Arc<Self>, request: SetupRequest) -> Result<Response, Error> {
        match request {}
    }
}
