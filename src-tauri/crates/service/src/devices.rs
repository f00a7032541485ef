//! Serial ports, and the devices beside the microscope.

use std::sync::Arc;

use api::{DeviceRequest, Error, Response};

use crate::Core;

impl Core {
    pub(crate) async fn devices(
        self: &Arc<Self>,
        request: DeviceRequest,
    ) -> Result<Response, Error> {
        match request {}
    }
}
