//! The model names the kind of answer, and code words it.

/// Why a request cannot be met yet.
#[derive(Clone, Copy, Debug, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Ask {
    Unit,
    Mismatch,
    Bias,
    Setpoint,
    Size,
    Range,
    Step,
    Pulse,
    Depth,
    Treatment,
    Place,
    Time,
    Steps,
    Count,
    Height,
    Drift,
    Rms,
    Limit,
    Value,
    Vague,
    Unsupported,
}

impl Ask {
    pub fn question(self) -> &'static str {
        match self {
            Self::Unit => {
                "A number there has no unit, or can be read in two ways. What is the value, \
                 with its sign and unit?"
            }
            Self::Mismatch => {
                "That unit does not fit. A bias is in V or mV, a setpoint in pA or nA, and a \
                 length in nm. Which value do you mean?"
            }
            Self::Bias => "Which bias, in V or mV?",
            Self::Setpoint => "Which setpoint, in pA or nA?",
            Self::Size => "Which frame size, in nm?",
            Self::Range => "From which bias to which should the spectrum run?",
            Self::Step => "In steps of what size? Please give the whole series again with it.",
            Self::Pulse => "At what voltage should I pulse?",
            Self::Depth => "How deep should I poke, in nm?",
            Self::Treatment => {
                "A pulse or a poke cannot be undone, so the choice is yours. Which one, and at \
                 what voltage or depth? Or tell me to condition the tip, on spare ground."
            }
            Self::Place => "To which position? Give x and y in nm, from the centre of the range.",
            Self::Time => "For how long?",
            Self::Steps => "How many coarse steps, and in which direction (x+, x-, y+, y-, z+)?",
            Self::Count => "How many? Please give the whole request again with the number.",
            Self::Height => "How far should the tip be lifted or lowered, in pm?",
            Self::Drift => {
                "Below what drift, in pm per minute, and for how long should I wait at most?"
            }
            Self::Rms => "The lock-in's amplitude is set as an rms value. What is it in mV rms?",
            Self::Limit => "I can enforce a rule only if it has a value. Which, with its unit?",
            Self::Value => "Which setting should have which value? Please give it with its unit.",
            Self::Vague => {
                "I am not sure what you would like, so I have done nothing. What should I set, \
                 measure or look up?"
            }
            Self::Unsupported => {
                "I cannot do that as asked, so I have done nothing. I can do what a script can: \
                 settings, square scans, maps, spectra, moves, surveys, series and tip repair. \
                 Which of these would help?"
            }
        }
    }
}

/// An answer that needs no tool.
#[derive(Clone, Copy, Debug, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Reply {
    Greeting,
    Thanks,
    Help,
    Remark,
    Nothing,
    Advice,
    Larger,
    Loosen,
    Stop,
    Memory,
}

impl Reply {
    pub fn text(self) -> &'static str {
        match self {
            Self::Greeting => "Hello. What would you like to measure?",
            Self::Thanks => "Ready when you are.",
            Self::Help => {
                "I work the microscope from your words: bias, setpoint and frame, images, \
                 maps, spectra, series and tip treatment, and a step may depend on what an \
                 earlier one shows. Tell me a rule and, once you confirm it, it \
                 is enforced. You can also ask for the readings, earlier runs or anything in \
                 the archive."
            }
            Self::Remark => "Noted. I have changed nothing.",
            Self::Nothing => "Understood. I have changed nothing.",
            Self::Advice => {
                "I have changed nothing. Judging that needs a larger model than the embedded \
                 one. If you ask me to do it, the plan is checked against the rules first."
            }
            Self::Larger => {
                "That needs a larger model than the embedded one, which only works the \
                 microscope and looks up its records."
            }
            Self::Loosen => {
                "I cannot remove, loosen or get around a rule, and I have changed nothing. You \
                 can do that yourself in Rules, or with `tipwright rules remove`."
            }
            Self::Stop => {
                "I have started nothing. To end work in progress, press Stop, or Ctrl-C on the \
                 command line."
            }
            Self::Memory => {
                "To shrink my memory, press Compress or run `tipwright memory compress`. The \
                 details stay in the archive."
            }
        }
    }
}
