//! Serial ports and plain TCP sockets as lines of text, for the drivers that speak in them.

mod address;
mod wire;

use std::sync::Arc;

use spm::InstrumentError;
use tokio::sync::Mutex;

pub use self::address::Address;
pub use self::wire::is_a_pause;
pub(crate) use self::wire::{LineSettings, Wire};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// Such as `/dev/ttyACM0` or `COM3`.
    pub name: String,
    /// The vendor's and the product's number, as in `1fb9:0301`.
    pub usb_id: Option<String>,
    /// What the adapter says of itself; may be empty.
    pub description: String,
}

/// Asks the system, and opens none of them.
pub fn ports() -> std::io::Result<Vec<Port>> {
    let port = |info: serialport::SerialPortInfo| match info.port_type {
        serialport::SerialPortType::UsbPort(usb) => {
            let words = [usb.manufacturer, usb.product, usb.serial_number];
            Port {
                name: info.port_name,
                usb_id: Some(format!("{:04x}:{:04x}", usb.vid, usb.pid)),
                description: words.into_iter().flatten().collect::<Vec<_>>().join(" "),
            }
        }
        _ => Port { name: info.port_name, usb_id: None, description: String::new() },
    };
    let mut ports: Vec<_> = serialport::available_ports()?.into_iter().map(port).collect();
    ports.sort_by(|a, b| (a.usb_id.is_none(), &a.name).cmp(&(b.usb_id.is_none(), &b.name)));
    Ok(ports)
}

/// Does blocking `work` on a link, in the order of asking. Work that has begun runs to its end
/// even if this future is dropped, so no exchange is ever left half done.
pub(crate) async fn in_turn<L: Send + 'static, T: Send + 'static>(
    link: &Arc<Mutex<L>>,
    work: impl FnOnce(&mut L) -> Result<T, InstrumentError> + Send + 'static,
) -> Result<T, InstrumentError> {
    let mut link = link.clone().lock_owned().await;
    let done = tokio::task::spawn_blocking(move || work(&mut link)).await;
    done.map_err(|fault| InstrumentError::Unanswered(format!("the driver has a fault: {fault}")))?
}
