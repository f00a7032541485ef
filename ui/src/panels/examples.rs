//! What a newcomer is offered to try.

#[derive(Clone, Copy)]
pub struct Example {
    words: &'static str,
    /// The same as a script or a rule.
    typed: &'static str,
}

pub const SCAN: Example = Example {
    words: "Scan a 20 nm frame at -1.2 V and 50 pA",
    typed: "frame size 20 nm; bias -1.2 V; setpoint 50 pA; scan",
};
pub const SPECTRUM: Example =
    Example { words: "Take a spectrum from -1 V to 1 V", typed: "spectrum -1 V to 1 V" };
pub const SERIES: Example =
    Example { words: "for bias in 0.5 V, 1 V: scan", typed: "for bias in 0.5 V, 1 V: scan" };
pub const WRAP: Example = Example {
    words: "Always drop to 10 pA while you change the bias",
    typed: "wrap bias with setpoint 10 pA",
};
pub const LIMIT: Example = Example { words: "Never go beyond 2 V", typed: "limit |bias| <= 2 V" };

impl Example {
    pub fn message(self, has_model: bool) -> &'static str {
        if has_model { self.words } else { self.typed }
    }
}
