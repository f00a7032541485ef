//! Positions and displacements in the plane of the sample.

use std::ops::{Add, Mul, Sub};

use spm::{Meters, Point};

use super::NM_PER_M;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub x_nm: f64,
    pub y_nm: f64,
}

impl Place {
    pub const fn new(x_nm: f64, y_nm: f64) -> Self {
        Self { x_nm, y_nm }
    }

    pub fn polar(length_nm: f64, angle_rad: f64) -> Self {
        let (sin, cos) = angle_rad.sin_cos();
        Self::new(cos, sin) * length_nm
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x_nm * other.x_nm + self.y_nm * other.y_nm
    }

    pub fn length_nm(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// Its coordinates in axes whose x runs along the unit vector `axis`.
    pub fn along(self, axis: Self) -> Self {
        Self::new(self.dot(axis), self.y_nm * axis.x_nm - self.x_nm * axis.y_nm)
    }

    /// The end of a step of at most `step_nm` towards `goal`.
    pub fn towards(self, goal: Self, step_nm: f64) -> Self {
        let distance_nm = (goal - self).length_nm();
        if distance_nm <= step_nm { goal } else { self + (goal - self) * (step_nm / distance_nm) }
    }
}

impl Add for Place {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x_nm + other.x_nm, self.y_nm + other.y_nm)
    }
}

impl Sub for Place {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x_nm - other.x_nm, self.y_nm - other.y_nm)
    }
}

impl Mul<f64> for Place {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self::new(self.x_nm * factor, self.y_nm * factor)
    }
}

impl From<Point> for Place {
    fn from(point: Point) -> Self {
        Self::new(point.x.0, point.y.0) * NM_PER_M
    }
}

impl From<Place> for Point {
    fn from(place: Place) -> Self {
        Self { x: Meters(place.x_nm / NM_PER_M), y: Meters(place.y_nm / NM_PER_M) }
    }
}
