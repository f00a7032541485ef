//! Files written, read, measured and exported.
#![cfg(test)]

mod exporting;
mod measuring;
mod properties;
mod reading;
mod samples;
mod writing;
