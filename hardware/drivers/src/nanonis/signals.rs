//! Finding channels by name: their numbers differ between installations and releases.

use spm::{Channel, InstrumentError};

use super::link::Link;
use super::protocol::{FrameGrab, SignalNamesGet, SignalSlotsGet};

/// A channel and the number that scan and spectroscopy commands know it by.
pub struct Signal {
    pub channel: Channel,
    pub number: u32,
}

impl Signal {
    pub fn grab(&self, forward: bool) -> FrameGrab {
        FrameGrab { channel: self.number, forward }
    }
}

pub struct Signals {
    pub z: Signal,
    pub current: Signal,
}

impl Signals {
    pub async fn find(link: &Link) -> Result<Self, InstrumentError> {
        // Older releases number channels by slot; newer ones have no slots.
        let titles = match link.call(SignalSlotsGet {}).await {
            Err(InstrumentError::Rejected(_)) => link.call(SignalNamesGet {}).await?,
            slots => slots?.names,
        };
        let find = |title: &str| {
            let found = titles.0.iter().zip(0..).find(|(other, _)| other.trim() == title);
            found.map(|(_, number)| Signal { channel: channel(title), number }).ok_or_else(|| {
                InstrumentError::Rejected(format!("the controller has no signal named {title:?}"))
            })
        };
        Ok(Self { z: find("Z (m)")?, current: find("Current (A)")? })
    }
}

/// Splits a title such as `Current (A)`. Tags such as `[bwd]` stay with the name.
pub fn channel(title: &str) -> Channel {
    let parts = title.rsplit_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)));
    let (name, (unit, tags)) = parts.unwrap_or((title, ("", "")));
    Channel { name: format!("{}{}", name.trim(), tags.trim_end()), unit: unit.to_owned() }
}
