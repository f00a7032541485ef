//! Places on the sample. X points right and Y up, from the centre of the scanner's range.

use std::fmt;
use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

use crate::{Degrees, Meters};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: Meters,
    pub y: Meters,
}

impl Point {
    pub fn distance_to(self, other: Self) -> Meters {
        Meters((self.x - other.x).0.hypot((self.y - other.y).0))
    }

    /// The closest approach of a straight move between two points.
    pub fn distance_to_path(self, from: Self, to: Self) -> Meters {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let projection = (self.x - from.x).0 * dx.0 + (self.y - from.y).0 * dy.0;
        let along = projection / (dx.0 * dx.0 + dy.0 * dy.0);
        let along = if along.is_nan() { 0.0 } else { along.clamp(0.0, 1.0) };
        self.distance_to(Self { x: from.x + dx * along, y: from.y + dy * along })
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Point {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.x.fmt(f)?;
        f.write_str(", ")?;
        self.y.fmt(f)
    }
}

/// The rectangle that a scan covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub center: Point,
    pub width: Meters,
    pub height: Meters,
    /// Clockwise.
    pub angle: Degrees,
}

impl Frame {
    /// The longer side.
    pub fn size(&self) -> Meters {
        self.width.max(self.height)
    }

    /// The sample position of a place in the frame; both fractions run from -0.5 to 0.5.
    pub fn point_at(&self, rightward: f64, upward: f64) -> Point {
        let (sin, cos) = self.angle.0.to_radians().sin_cos();
        let (x, y) = (self.width * rightward, self.height * upward);
        Point { x: self.center.x + x * cos + y * sin, y: self.center.y - x * sin + y * cos }
    }

    pub fn corners(&self) -> [Point; 4] {
        [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)].map(|(x, y)| self.point_at(x, y))
    }

    /// Zero for a point inside the frame.
    pub fn distance_to(&self, point: Point) -> Meters {
        let (sin, cos) = self.angle.0.to_radians().sin_cos();
        let (x, y) = (point.x - self.center.x, point.y - self.center.y);
        let beyond_side = (x * cos - y * sin).abs() - self.width * 0.5;
        let beyond_top = (x * sin + y * cos).abs() - self.height * 0.5;
        Meters(beyond_side.0.max(0.0).hypot(beyond_top.0.max(0.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_positive_angle_turns_the_frame_clockwise() {
        let (width, height) = (Meters(10.0), Meters(2.0));
        let frame = Frame { center: Point::default(), width, height, angle: Degrees(90.0) };
        let right_edge = frame.point_at(0.5, 0.0);
        assert!(right_edge.distance_to(Point { x: Meters(0.0), y: Meters(-5.0) }).0 < 1e-9);
        assert!(frame.distance_to(Point { x: Meters(4.0), y: Meters(0.0) }).about(Meters(3.0)));
        assert_eq!(frame.distance_to(Point { x: Meters(0.0), y: Meters(4.0) }), Meters(0.0));
    }
}
