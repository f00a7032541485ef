//! Between the protocol's values and the quantities that the rest of the program uses.

use spm::{Degrees, Direction, Frame, Gains, Meters, MetersPerSecond, Point, ScanSettings};

use super::values::{LoopGains, MotorDirection, Position, ScanBuffer, ScanFrame, ScanSpeed};

impl From<Position> for Point {
    fn from(Position { x_m, y_m }: Position) -> Self {
        Self { x: Meters(x_m), y: Meters(y_m) }
    }
}

impl From<Point> for Position {
    fn from(Point { x, y }: Point) -> Self {
        Self { x_m: x.0, y_m: y.0 }
    }
}

impl From<&ScanFrame> for Frame {
    fn from(frame: &ScanFrame) -> Self {
        Self {
            center: Point { x: Meters(frame.x_m.into()), y: Meters(frame.y_m.into()) },
            width: Meters(frame.width_m.into()),
            height: Meters(frame.height_m.into()),
            angle: Degrees(frame.angle_deg.into()),
        }
    }
}

impl From<Frame> for ScanFrame {
    fn from(frame: Frame) -> Self {
        Self {
            x_m: frame.center.x.0 as f32,
            y_m: frame.center.y.0 as f32,
            width_m: frame.width.0 as f32,
            height_m: frame.height.0 as f32,
            angle_deg: frame.angle.0 as f32,
        }
    }
}

impl From<LoopGains> for Gains {
    fn from(gains: LoopGains) -> Self {
        Self { p: Meters(gains.p_m.into()), i: MetersPerSecond(gains.i_m_per_s.into()) }
    }
}

impl From<Gains> for LoopGains {
    fn from(Gains { p, i }: Gains) -> Self {
        Self { p_m: p.0 as f32, time_constant_s: (p / i).0 as f32, i_m_per_s: i.0 as f32 }
    }
}

macro_rules! same_directions {
    ($($direction:ident),+) => {
        impl From<Direction> for MotorDirection {
            fn from(direction: Direction) -> Self {
                match direction {
                    $(Direction::$direction => Self::$direction),+
                }
            }
        }

        impl From<MotorDirection> for Direction {
            fn from(direction: MotorDirection) -> Self {
                match direction {
                    $(MotorDirection::$direction => Self::$direction),+
                }
            }
        }
    };
}

// The controller's Z+ is taken to lead away from the sample, which depends on the wiring.
same_directions!(XPlus, XMinus, YPlus, YMinus, ZPlus, ZMinus);

impl<K> ScanSpeed<K> {
    /// The same speed in both directions.
    pub fn even(speed: MetersPerSecond, width: Meters, keep: K) -> Self {
        let (m_per_s, line_s) = (speed.0 as f32, (width / speed).0 as f32);
        Self {
            forward_m_per_s: m_per_s,
            backward_m_per_s: m_per_s,
            forward_line_s: line_s,
            backward_line_s: line_s,
            keep,
            backward_ratio: 1.0,
        }
    }

    /// The faster direction, since that is the one a speed limit must bind.
    pub fn fastest(&self) -> MetersPerSecond {
        MetersPerSecond(self.forward_m_per_s.max(self.backward_m_per_s).into())
    }
}

/// The three groups of settings that make up a scan, as one.
pub fn scan_settings<K>(
    frame: &ScanFrame,
    buffer: &ScanBuffer,
    speed: &ScanSpeed<K>,
) -> ScanSettings {
    let ScanBuffer { pixels, lines, .. } = *buffer;
    ScanSettings { frame: frame.into(), pixels, lines, speed: speed.fastest() }
}
