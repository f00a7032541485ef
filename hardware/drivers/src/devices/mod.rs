//! One driver for the devices that speak in lines of text, each described by a [`Profile`].

mod conversation;
mod profile;
mod rack;
mod values;

pub use profile::{Profile, ProfileError, SHIPPED_PROFILES};
pub use rack::{Listing, Rack};
