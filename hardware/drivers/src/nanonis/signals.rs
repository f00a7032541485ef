//! Finding channels by name: their numbers differ between installations and releases.

use spm::{Channel, Channels, InstrumentError, Recorded};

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
    lock_in_x: Option<Signal>,
    lock_in_y: Option<Signal>,
    /// The bias among all 128 signals, as the lock-in names what it modulates.
    pub bias_index: Option<usize>,
    /// Older releases number channels by slot.
    pub by_slot: bool,
}

impl Signals {
    pub async fn find(link: &Link) -> Result<Self, InstrumentError> {
        let all = link.call(SignalNamesGet {}).await?;
        let slots = link.call_if_present(SignalSlotsGet {}).await?;
        let titles = slots.as_ref().map_or(&all, |slots| &slots.names);
        let find = |names: &[&str]| {
            let mut signals = titles.0.iter().zip(0..);
            let (title, number) = signals.find(|(it, _)| names.contains(&&*channel(it).name))?;
            Some(Signal { channel: channel(title), number })
        };
        let needed = |name: &str, unit: &str| {
            find(&[name]).filter(|signal| signal.channel.unit == unit).ok_or_else(|| {
                let problem = format!("the controller has no signal named \"{name} ({unit})\"");
                InstrumentError::Rejected(problem)
            })
        };
        Ok(Self {
            z: needed("Z", "m")?,
            current: needed("Current", "A")?,
            lock_in_x: find(&["LI Demod 1 X", "LIX 1 omega"]),
            lock_in_y: find(&["LI Demod 1 Y", "LIY 1 omega"]),
            bias_index: all.0.iter().position(|title| channel(title).name == "Bias"),
            by_slot: slots.is_some(),
        })
    }

    pub fn get(&self, signal: Recorded) -> Option<&Signal> {
        match signal {
            Recorded::Z => Some(&self.z),
            Recorded::Current => Some(&self.current),
            Recorded::LockinX => self.lock_in_x.as_ref(),
            Recorded::LockinY => self.lock_in_y.as_ref(),
        }
    }

    /// Those of them that the controller has, Z and the current first.
    pub fn of(&self, channels: Channels) -> impl Iterator<Item = &Signal> {
        channels.iter().filter_map(|signal| self.get(signal))
    }

    /// The ones among these numbers that a script can name.
    pub fn named(&self, numbers: &[u32]) -> Channels {
        let is_listed =
            |&it: &Recorded| self.get(it).is_some_and(|it| numbers.contains(&it.number));
        Channels::all().iter().filter(is_listed).collect()
    }

    /// `numbers` with these channels added, or `None` if it has them all.
    pub fn added_to(&self, numbers: &[u32], channels: Channels) -> Option<Vec<u32>> {
        let wanted = self.of(channels).map(|signal| signal.number);
        let missing: Vec<u32> = wanted.filter(|number| !numbers.contains(number)).collect();
        (!missing.is_empty()).then(|| [numbers, &missing].concat())
    }
}

/// Splits a title such as `Current (A)`. Tags such as `[bwd]` stay with the name.
pub fn channel(title: &str) -> Channel {
    let parts = title.rsplit_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)));
    let (name, (unit, tags)) = parts.unwrap_or((title, ("", "")));
    Channel { name: format!("{}{}", name.trim(), tags.trim_end()), unit: unit.to_owned() }
}
