//! Scanning a frame, and reporting its rows as they are finished.

use parking_lot::Mutex;
use spm::{
    Channels, Image, Instrument, InstrumentError, Observer, Plane, Rows, ScanDirection,
    ScanSettings, Seconds,
};

use super::{CANCEL_POLL, Job, NO_VENDOR_FILE, Outcome, VENDOR_FILE, refuse};
use crate::nanonis::pause::ScanAccount;
use crate::nanonis::protocol::*;
use crate::nanonis::signals::{Signal, channel};

const WAIT: Seconds = Seconds(0.1);
const STOP_WITHIN: Seconds = Seconds(3.0);
/// The controller sends only whole frames, so a large one is fetched less often.
const GRABBED_PIXELS_PER_S: f64 = 250e3;

impl Job<'_> {
    pub(super) async fn scan(&mut self) -> Outcome<Image> {
        let signals = &self.driver.signals;
        let state = self.state().await?;
        let modulated = state.tuning.modulation().is_some();
        let channels = state.tuning.channels.unwrap_or_default().completed(modulated);
        self.record(channels).await?;
        self.scan_only_once().await?;
        // A controller that has never scanned may have no frame to give.
        let earlier = self.driver.control.call(signals.current.grab(true)).await;
        let earlier = earlier.unwrap_or_default().data.values;
        let mut progress = Progress::new(state.scan);
        let started = self.driver.clock.now();

        self.start(ScanAction { verb: ScanVerb::Start, upward: false }, Seconds(0.0)).await?;
        let running = Running::note(&self.driver.scan);
        self.follow(&mut progress).await?;
        drop(running);

        let mut planes = Vec::new();
        for signal in signals.of(channels) {
            for direction in [ScanDirection::Forward, ScanDirection::Backward] {
                planes.push(self.grab(signal, direction, state.scan).await?);
            }
        }
        // A scan that never began leaves the previous frame, which must not pass for a new one.
        let forward_currents = &planes[2];
        if !progress.seen_running && !is_new(forward_currents, &earlier) {
            if !self.interrupted() && !self.state().await?.readings.has_tripped() {
                let problem = "the controller accepted the scan but recorded nothing";
                return Err(InstrumentError::Unanswered(problem.to_owned()).into());
            }
            planes.iter_mut().for_each(|plane| plane.values.fill(f32::NAN));
        }
        progress.report(&planes[0].values, self.observer);
        let simulated = self.driver.identity().simulated;
        let saved_as = progress.saved_as.unwrap_or_else(|| NO_VENDOR_FILE.to_owned());
        let header = vec![(VENDOR_FILE.to_owned(), saved_as)];
        Ok(Image { settings: state.settings(), started, simulated, planes, header })
    }

    /// Adds to the channels that the controller records, and removes none.
    async fn record(&self, wanted: Channels) -> Outcome {
        let buffer = self.ask(ScanBufferGet {}).await?;
        match self.driver.signals.added_to(&buffer.channels, wanted) {
            Some(channels) => {
                self.ask(ScanBufferSet { buffer: ScanBuffer { channels, ..buffer } }).await
            }
            None => Ok(()),
        }
    }

    /// A continuous scan would never end. The texts have no "leave" value, so they are sent back.
    async fn scan_only_once(&self) -> Outcome {
        let props = self.ask(ScanPropsGet {}).await?;
        if !props.continuous {
            return Ok(());
        }
        if let Ok((modules, has_autopaste)) = props.modules_and_autopaste() {
            let once = ScanPropsSet {
                continuous: WideSwitch::Off,
                bouncy: WideSwitch::Leave,
                autosave: Saving::Leave,
                series: props.series,
                comment: props.comment,
                modules,
                autopaste: has_autopaste.then_some(Saving::Leave),
            };
            self.ask(once).await?;
        }
        if self.ask(ScanPropsGet {}).await?.continuous {
            return refuse("continuous scan is on; switch it off in the Nanonis scan panel");
        }
        Ok(())
    }

    /// Returns once the scan has ended, by itself or by being stopped.
    async fn follow(&self, progress: &mut Progress) -> Outcome {
        let account = || *self.driver.scan.lock();
        let mut since_grab = self.patience();
        while !self.interrupted() {
            let before = account();
            if before.paused {
                self.driver.clock.sleep(CANCEL_POLL).await;
                continue;
            }
            // The wait can miss an end that falls between two calls, so the status decides.
            let end = self.poll(ScanWait { timeout_ms: (WAIT.0 * 1e3) as i32 }).await?;
            if !end.saved_path.is_empty() {
                progress.saved_as = Some(end.saved_path);
            }
            if self.poll(ScanStatusGet {}).await? {
                progress.seen_running = true;
            } else if account() == before {
                return Ok(());
            }
            if since_grab.waited() >= progress.grab_interval {
                let z = &self.driver.signals.z;
                let plane = self.grab(z, ScanDirection::Forward, progress.settings).await?;
                progress.report(&plane.values, self.observer);
                since_grab = self.patience();
            }
        }
        self.stop_scan().await
    }

    /// A halt on its own connection may have overtaken the start, so the scan is stopped here too.
    async fn stop_scan(&self) -> Outcome {
        self.ask(ScanAction { verb: ScanVerb::Stop, upward: false }).await?;
        let mut patience = self.patience();
        while self.poll(ScanStatusGet {}).await? {
            patience.pause_within(STOP_WITHIN, "the scan has not stopped").await?;
        }
        Ok(())
    }

    /// The data is taken to start at the top left in both directions, which is undocumented.
    async fn grab(
        &self,
        signal: &Signal,
        direction: ScanDirection,
        settings: ScanSettings,
    ) -> Outcome<Plane> {
        let reply = self.poll(signal.grab(direction == ScanDirection::Forward)).await?;
        let Matrix { rows, columns, values } = reply.data;
        let (pixels, lines) = (settings.pixels as usize, settings.lines as usize);
        if channel(&reply.channel) != signal.channel || (columns, rows) != (pixels, lines) {
            let problem = format!(
                "the controller sent {columns} × {rows} pixels of {:?} \
                 in place of {pixels} × {lines} of {}",
                reply.channel, signal.channel.name,
            );
            return Err(InstrumentError::Unanswered(problem).into());
        }
        Ok(Plane { channel: signal.channel.clone(), direction, values })
    }
}

/// Keeps the driver's account of its scan true however the job ends, even by being dropped.
struct Running<'a>(&'a Mutex<ScanAccount>);

impl<'a> Running<'a> {
    fn note(account: &'a Mutex<ScanAccount>) -> Self {
        account.lock().running = true;
        Self(account)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        *self.0.lock() = ScanAccount::default();
    }
}

/// Which rows the observer has had, and when to look for more.
struct Progress {
    settings: ScanSettings,
    seen_running: bool,
    /// The path on the controller's computer.
    saved_as: Option<String>,
    next_row: u32,
    grab_interval: Seconds,
}

impl Progress {
    fn new(settings: ScanSettings) -> Self {
        Self {
            settings,
            seen_running: false,
            saved_as: None,
            next_row: 0,
            grab_interval: shortest_interval(settings),
        }
    }

    /// Hands on the rows finished since the last call.
    fn report(&mut self, heights_m: &[f32], observer: &dyn Observer) {
        let width = self.settings.pixels.max(1) as usize;
        let rows = heights_m.chunks(width).skip(self.next_row as usize);
        let finished: Vec<_> = rows.take_while(|row| row.iter().all(|z| z.is_finite())).collect();
        let shortest = shortest_interval(self.settings);
        if !finished.is_empty() {
            observer.rows(Rows { first: self.next_row, heights_m: finished.concat() });
            self.next_row += finished.len() as u32;
            if finished.len() > 1 {
                self.grab_interval = (self.grab_interval * 0.5).max(shortest);
            }
        } else {
            self.grab_interval = (self.grab_interval * 1.5).min(shortest * 8.0);
        }
    }
}

fn shortest_interval(settings: ScanSettings) -> Seconds {
    Seconds(f64::from(settings.pixels) * f64::from(settings.lines) / GRABBED_PIXELS_PER_S).max(WAIT)
}

/// Currents are noisy, so no two scans give the same.
fn is_new(currents: &Plane, earlier: &[f32]) -> bool {
    let mut pixels = currents.values.iter().enumerate();
    pixels.any(|(index, current)| current.is_finite() && earlier.get(index) != Some(current))
}
