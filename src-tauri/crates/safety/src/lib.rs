//! Rules, the gate, the executor and the watchdog.
