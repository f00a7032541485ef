//! Measurement files and image levelling.
