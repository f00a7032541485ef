//! Moving the tip: across the sample, with the coarse motor, and into tunnelling.

use spm::{Direction, Feedback, MetersPerSecond, Point, Seconds};

use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;

/// The period of a slow coarse motor.
const LONGEST_STEP: Seconds = Seconds(0.02);
/// For the loop to cross the Z range once the approach has ended.
const LAND_WITHIN: Seconds = Seconds(15.0);
const STOPPED: &str = "the approach was stopped before the tip was tunnelling";

impl Job<'_> {
    pub(super) async fn move_to(&mut self, to: Point) -> Outcome {
        let from = Point::from(self.ask(PositionGet { wait_newest: false }).await?);
        let m_per_s = match self.ask(MoveSpeedGet {}).await? {
            MoveSpeed { m_per_s, custom: true } => m_per_s,
            _ => self.ask(ScanSpeedGet {}).await?.forward_m_per_s,
        };
        let travel = from.distance_to(to) / MetersPerSecond(m_per_s.into());
        let command = PositionSet { to: to.into(), wait: true };
        self.start_stoppable(command, travel * 2.0, MoveStop {}).await
    }

    pub(super) async fn coarse(&mut self, direction: Direction, steps: u16) -> Outcome {
        let command = MotorStart { direction: direction.into(), steps, group: 0, wait: true };
        self.start_stoppable(command, LONGEST_STEP * f64::from(steps), MotorStop {}).await
    }

    /// An approach can take hours, so only its requests have deadlines.
    pub(super) async fn approach(&mut self) -> Outcome {
        self.ask(ApproachOpen {}).await?;
        self.start(ApproachSet { on: ShortBool(true) }, Seconds(0.0)).await?;
        let mut patience = self.patience();
        loop {
            patience.pause().await;
            if self.interrupted() {
                self.ask(ApproachSet { on: ShortBool(false) }).await?;
                return refuse(STOPPED);
            }
            if !self.poll(ApproachGet {}).await?.0 {
                return self.land().await;
            }
        }
    }

    /// The approach module can be set to finish withdrawn, and its ending proves no contact.
    async fn land(&mut self) -> Outcome {
        if !self.poll(FeedbackGet {}).await? {
            if self.interrupted() {
                return refuse(STOPPED);
            }
            self.ask(FeedbackSet { on: true }).await?;
        }
        let mut patience = self.patience();
        while !self.tunnelling().await? {
            if self.interrupted() {
                return refuse(STOPPED);
            }
            if patience.waited() > LAND_WITHIN {
                return refuse("the approach ended, but no tunnelling current is being regulated");
            }
            patience.pause().await;
        }
        Ok(())
    }

    async fn tunnelling(&self) -> Outcome<bool> {
        let readings = self.driver.control.junction().await.map_err(|error| self.blame(error))?;
        let share_of_setpoint = (readings.current / readings.setpoint).abs();
        Ok(readings.feedback == Feedback::On && (0.5..2.0).contains(&share_of_setpoint))
    }
}
