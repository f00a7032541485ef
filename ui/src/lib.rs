//! The window's panels, in egui.
