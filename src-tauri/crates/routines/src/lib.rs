//! Work that chooses its steps as it goes. Each routine submits successive plans to the gate.
