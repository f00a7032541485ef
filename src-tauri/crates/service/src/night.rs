//! Procedures, unattended work, alerts and reports.

use std::sync::Arc;

use api::{Error, NightRequest, Response};

use crate::Core;

impl Core {
    pub(crate) async fn night(self: &Arc<Self>, request: NightRequest) -> Result<Response, Error> {
        match request {}
    }
}
