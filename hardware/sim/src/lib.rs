//! A simulated microscope that speaks the Nanonis protocol.
