//! A spectrum's clauses, which come in any order and once each.

use std::ops::Range;

use spm::{Acquisition, Amps, Meters, Point, Seconds, Volts};

use super::reader::Reader;
use crate::Placing;

#[derive(Clone, Copy)]
pub enum Clause {
    Points(u32),
    At(Point),
    Stabilize(Volts, Amps),
    Settle(Seconds),
    Integrate(Seconds),
    Sweeps(u32),
    Offset(Meters),
}

#[derive(Default)]
pub struct Clauses {
    pub points: Option<u32>,
    pub placing: Placing,
    pub acquisition: Acquisition,
}

impl Clauses {
    pub fn add(&mut self, clause: Clause, span: Range<usize>, reader: &Reader<'_>) {
        let Self { points, placing, acquisition } = self;
        match clause {
            Clause::Points(count) => reader.once(points, Some(count), span),
            Clause::At(point) => reader.once(&mut placing.at, Some(point), span),
            Clause::Stabilize(bias, setpoint) => {
                reader.once(&mut placing.stabilize, Some((bias, setpoint)), span);
            }
            Clause::Settle(time) => reader.once(&mut acquisition.settle, Some(time), span),
            Clause::Integrate(time) => reader.once(&mut acquisition.integrate, Some(time), span),
            Clause::Sweeps(count) => reader.once(&mut acquisition.sweeps, Some(count), span),
            Clause::Offset(offset) => reader.once(&mut acquisition.offset, Some(offset), span),
        }
    }
}
