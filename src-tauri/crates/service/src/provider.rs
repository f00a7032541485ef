//! Language models: their keys and downloads, and the tools as others call them.

use std::sync::Arc;

use api::{Error, ProviderRequest, Response};

use crate::Core;

impl Core {
    pub(crate) async fn provider(
        self: &Arc<Self>,
        request: ProviderRequest,
    ) -> Result<Response, Error> {
        match request {}
    }
}
