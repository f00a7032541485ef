//! Instrument drivers and the protocols they speak.
