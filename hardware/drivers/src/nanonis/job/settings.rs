//! The setpoint, the feedback loop and the scan frame.

use spm::{Amps, ScanSettings, Seconds};

use super::{Early, Job, Outcome, refuse};
use crate::nanonis::protocol::*;

const SWITCH_WITHIN: Seconds = Seconds(8.0);
/// A cancelled job still gives the loop this long, so that the state read next is the lasting one.
const SWITCH_WITHIN_CANCELLED: Seconds = Seconds(0.5);

impl Job<'_> {
    pub(super) async fn setpoint(&mut self, setpoint: Amps) -> Outcome {
        self.regulates_current(&format!("{setpoint} cannot be its setpoint")).await?;
        self.set(SetpointSet { setpoint: setpoint.0 as f32 }).await
    }

    /// Asked afresh each time, since the operator can switch controllers at any moment.
    pub(super) async fn regulates_current(&self, otherwise: &str) -> Outcome {
        let controllers = self.ask(ControllersGet {}).await?;
        if !controllers.regulates_current() {
            let name = controllers.names.0.get(controllers.active).map_or("", String::as_str);
            return refuse(format!(
                "the active Z controller, {name:?}, does not regulate the current, so {otherwise}"
            ));
        }
        Ok(())
    }

    pub(super) async fn feedback(&mut self, on: bool) -> Outcome {
        self.set(FeedbackSet { on }).await?;
        self.await_feedback(on).await
    }

    pub(super) async fn await_feedback(&self, on: bool) -> Outcome {
        let problem = if on { "the loop is still open" } else { "the loop is still closed" };
        let mut patience = self.patience();
        while self.poll(FeedbackGet {}).await? != on {
            if self.interrupted() && patience.waited() > SWITCH_WITHIN_CANCELLED {
                return Err(Early::Cancelled);
            }
            patience.pause_within(SWITCH_WITHIN, problem).await?;
        }
        Ok(())
    }

    /// Sends only the parts that differ from what the controller has.
    pub(super) async fn frame(&mut self, wanted: ScanSettings) -> Outcome {
        let ScanSettings { frame, pixels, lines, speed } = wanted;
        let present = (&self.ask(ScanFrameGet {}).await?).into();
        if !wanted.about(&ScanSettings { frame: present, ..wanted }) {
            self.set(ScanFrameSet { frame: frame.into() }).await?;
        }
        let buffer = self.ask(ScanBufferGet {}).await?;
        if (buffer.pixels, buffer.lines) != (pixels, lines) {
            self.set(ScanBufferSet { buffer: ScanBuffer { pixels, lines, ..buffer } }).await?;
        }
        // Read last: a controller that keeps the line time has just changed the speed.
        if !self.ask(ScanSpeedGet {}).await?.fastest().about(speed) {
            let speed = ScanSpeed::even(speed, frame.width, Keep::Speed);
            self.set(ScanSpeedSet { speed }).await?;
        }
        Ok(())
    }
}
