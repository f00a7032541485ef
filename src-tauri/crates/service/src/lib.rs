//! Wires the parts together: requests in, events out.
