//! What the devices beside the microscope mean for a write, and whether one of them may be set.

use script::{DeviceBound, Response, Rule};
use spm::device::{Beyond, DeviceWrite, Devices, Level, Span, Surroundings};
use spm::{Action, ActionKind};

use super::{Gate, InForce, Refusal, Trip, uses_the_tip};
use crate::bench::Bench;

/// How a watch on a device's reading stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Clear,
    Tripped,
    /// Its reading is missing, stale or void.
    Blind,
}

impl Gate {
    /// `simulated` is the microscope's.
    pub fn among(self, surroundings: Surroundings, simulated: bool) -> Self {
        Self { surroundings, simulated, ..self }
    }

    /// The tip is not put to work past a watch that has tripped or cannot see, nor past a limit
    /// that binds nothing, since the operator believes in both.
    pub(super) fn check_surroundings(
        &self,
        action: Action,
        kind: ActionKind,
    ) -> Result<(), Refusal> {
        if !uses_the_tip(kind) {
            return Ok(());
        }
        let blocks = |(sight, trip): &(Sight, Trip)| match sight {
            Sight::Clear => false,
            Sight::Tripped => trip.response >= Response::Stop,
            Sight::Blind => true,
        };
        if let Some((_, trip)) = self.device_watches().find(blocks) {
            return Err(trip.refusal(action));
        }
        self.device_limits().try_for_each(|(in_force, bound)| {
            self.verify_limit(bound).map_err(|fact| in_force.refusal(action, &fact))
        })
    }

    pub fn check_device(&self, write: &DeviceWrite, before: &Bench) -> Result<(), Refusal> {
        self.check_readable()?;
        let refused = |fact| Refusal::of(write, fact);
        let (device, setting) = self.surroundings.setting(&write.setting).map_err(refused)?;
        if device.problem.is_some() || device.identity.is_none() {
            let why = device.problem.as_deref().unwrap_or("it has not answered yet");
            return Err(refused(format!("the state of {} is unknown ({why})", device.name)));
        }
        setting.span.admit(&write.level).map_err(refused)?;
        if before.is_held() {
            return Err(refused("Z is held, and the gap would drift unseen".into()));
        }
        self.device_limits().try_for_each(|(in_force, bound)| {
            self.verify_limit(bound).map_err(|fact| in_force.refusal(write, &fact))?;
            let limited = self.surroundings.setting(&bound.name);
            let binds = limited.is_ok_and(|(_, limited)| std::ptr::eq(limited, setting));
            if binds && bound.holds_for_setting(&write.level, &setting.span) != Some(true) {
                let fact = format!("{} would be {}", setting.name, write.level);
                return Err(in_force.refusal(write, &fact));
            }
            Ok(())
        })
    }

    /// A write can put another setting to work, as a heater's range does a stored setpoint. So the
    /// device's other settings must be within their limits too, unless the write turns something down.
    pub async fn check_stored(
        &self,
        write: &DeviceWrite,
        devices: &dyn Devices,
    ) -> Result<(), Refusal> {
        let limits = self.limits_beside(write);
        let Ok((_, setting)) = self.surroundings.setting(&write.setting) else { return Ok(()) };
        let is_lowest = matches!(setting.span, Span::Choices(_))
            && setting.span.position(&write.level) == Some(0.0);
        if limits.is_empty() || is_lowest {
            return Ok(());
        }
        let present = devices.level(&write.setting).await.ok().flatten();
        let position = |level: &Level| setting.span.position(level);
        if position(&write.level) < present.as_ref().and_then(position) {
            return Ok(());
        }
        for (in_force, bound, span) in limits {
            let fact = match devices.level(&bound.name).await {
                Ok(Some(level)) if bound.holds_for_setting(&level, span) != Some(true) => {
                    format!("{} is set to {level}", bound.name)
                }
                Ok(_) => continue,
                Err(error) => format!("what {} is set to is unknown, as {error}", bound.name),
            };
            return Err(in_force.refusal(write, &fact));
        }
        Ok(())
    }

    /// The limits on the other settings of the device that is written to.
    fn limits_beside(&self, write: &DeviceWrite) -> Vec<(&InForce, &DeviceBound, &Span)> {
        let limits = self.device_limits().filter_map(|(in_force, bound)| {
            let (device, setting) = self.surroundings.setting(&write.setting).ok()?;
            let (owner, limited) = self.surroundings.setting(&bound.name).ok()?;
            (owner.name == device.name && limited.name != setting.name).then_some((
                in_force,
                bound,
                &limited.span,
            ))
        });
        limits.collect()
    }

    /// Nobody who plays with the simulator expects a real heater to come on.
    pub(super) fn device_approval(&self, write: &DeviceWrite) -> Option<String> {
        let (device, _) = self.surroundings.setting(&write.setting).ok()?;
        (self.simulated && !device.simulated)
            .then(|| format!("the microscope is simulated, but {} is a live device", device.name))
    }

    /// Each watch on a device's reading, with the fact that it would report.
    pub fn device_watches(&self) -> impl Iterator<Item = (Sight, Trip)> {
        self.rules.iter().filter_map(|in_force| {
            let Rule::DeviceWatch { trigger, response } = &in_force.rule else { return None };
            let (sight, seen) = match self.look_at(trigger) {
                Ok((true, seen)) => (Sight::Tripped, seen),
                Ok((false, seen)) => (Sight::Clear, seen),
                Err(why) => (Sight::Blind, format!("unknown, as {why}")),
            };
            let fact = format!("{} is {seen} ({in_force})", trigger.name);
            Some((sight, Trip { rule: in_force.id, response: *response, fact }))
        })
    }

    fn look_at(&self, trigger: &DeviceBound) -> Result<(bool, String), String> {
        let (device, reading) = self.surroundings.reading(&trigger.name)?;
        if device.simulated && !self.simulated {
            return Err(format!("{} is simulated and the microscope is live", device.name));
        }
        let fires_high = !trigger.comparison.is_ceiling();
        let amount = match (&reading.value, reading.beyond) {
            (Ok(amount), _) => amount,
            (_, Some(Beyond::Above)) => return Ok((fires_high, "over range".into())),
            // Under the range, a magnitude may be small or large.
            (_, Some(Beyond::Below)) if !trigger.magnitude => {
                return Ok((!fires_high, "under range".into()));
            }
            (Err(why), _) => return Err(format!("{} says: {why}", device.name)),
        };
        let holds = trigger.holds_for_reading(amount);
        let holds = holds.ok_or(format!("{amount} cannot be compared with {}", trigger.level))?;
        Ok((holds, amount.to_string()))
    }

    fn device_limits(&self) -> impl Iterator<Item = (&InForce, &DeviceBound)> {
        self.rules.iter().filter_map(|in_force| match &in_force.rule {
            Rule::DeviceLimit(bound) => Some((in_force, bound)),
            _ => None,
        })
    }

    fn verify_limit(&self, bound: &DeviceBound) -> Result<(), String> {
        let (_, setting) = self.surroundings.setting(&bound.name).map_err(|why| {
            format!("a limit binds a setting and a watch guards a reading, and {why}")
        })?;
        let unfit = || format!("{} is no value of {}: {}", bound.level, setting.name, setting.span);
        setting.span.position(&bound.level).map(drop).ok_or_else(unfit)
    }
}
