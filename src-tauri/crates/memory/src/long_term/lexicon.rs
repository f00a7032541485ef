//! What kind of thing a word names. A number is replaced only where these words show that somebody
//! sets or chooses it, so a word that is missing here leaves two memos current.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::terms::{Kind, Term, terms};

/// Whatever they belong to, their value is somebody's choice.
const SETTINGS: &str = "setpoint setting gain limit threshold offset cutoff bandwidth \
    calibration divider attenuation modulation excitation reference default target recipe interval \
    bias code password address extension version budget deadline price quote warranty dose lift \
    aperture pinhole grating harmonic meeting seminar talk tour booking";
/// Apparatus that is driven and procedures that are run, so that their temperature or time is set.
const DRIVEN: &str = "magnet field gate heater oven furnace chiller cryostat shield stage crucible \
    evaporator filament source supply laser lamp motor pump turbo chopper gun beam amplifier \
    preamp lock-in filter interlock drive output emission anneal bake bakeout flash sputter etch \
    degas outgas deposition growth cleave cure ramp sweep scan frame grid approach retract \
    settling integration sampling cycle flow dosing cooling heating";
/// Set or measured, by what they are said of.
const DIMENSIONS: &str = "temperature voltage current power frequency amplitude phase energy time \
    duration rate pressure distance angle level wavelength constant speed size range lasts";
/// The number after one of these names a thing.
const NUMBERED: &str = "slot port room input output channel position pocket holder filament dewar \
    bottle version number no lab";
const DECIDING: &str = "set choose chose chosen prefer use like want aim program reprogram schedule \
    reschedule postpone due start begin held keep kept regulate stabilise stabilize ramp raise \
    lower tighten extend switch swap replace install mount upgrade update configure instead recipe \
    policy cost standard usual normally";
const REPLACING: &str = "swap switch replace change exchange instead moved";
const MEASURED: &str = "gap lattice tc transition critical function q quality coverage height depth \
    spacing period corrugation roughness drift noise resonance peak dip onset linewidth splitting \
    barrier conductance resistivity mobility density leak leakage lifetime coherence decay band \
    coercive exchange deviation gave result";
const MEASURING: &str = "measure remeasure read found show observe estimate";
const MATERIALS: &str = "aluminium aluminum antimony argon arsenic bismuth boron brass caesium \
    carbon chromium cobalt copper gadolinium gallium germanium gold graphene graphite helium \
    hydrogen indium iridium iron lead magnesium manganese mica molybdenum neon nickel niobium \
    nitrogen oxygen palladium platinum potassium quartz rhenium rhodium ruthenium sapphire selenium \
    silicon silver sodium steel tantalum tin titanium tungsten vanadium xenon zinc";

pub type Keys = LazyLock<HashSet<String>>;

pub fn keys(words: &str) -> HashSet<String> {
    terms(words).into_iter().map(|term| term.key).collect()
}

/// `subject` is the phrase that the number is said of, and `said` all the keys of both sentences.
pub fn is_chosen(subject: &[Term], said: &[&String]) -> bool {
    static SETTING_KEYS: Keys = LazyLock::new(|| keys(SETTINGS));
    static DRIVEN_KEYS: Keys = LazyLock::new(|| keys(DRIVEN));
    static DIMENSION_KEYS: Keys = LazyLock::new(|| keys(DIMENSIONS));
    static DECIDING_KEYS: Keys = LazyLock::new(|| keys(DECIDING));
    // The gate voltage is the gate's, but the gate leakage is not set.
    let head = subject.iter().rfind(|term| !DIMENSION_KEYS.contains(&term.key));
    head.is_some_and(|it| SETTING_KEYS.contains(&it.key) || DRIVEN_KEYS.contains(&it.key))
        || said.iter().any(|key| DECIDING_KEYS.contains(*key))
}

pub fn is_numbered(term: &Term) -> bool {
    static KEYS: Keys = LazyLock::new(|| keys(NUMBERED));
    KEYS.contains(&term.key)
}

pub fn is_measured(key: &str) -> bool {
    static KEYS: Keys = LazyLock::new(|| keys(MEASURED));
    KEYS.contains(key) || is_of_measuring(key)
}

pub fn is_of_measuring(key: &str) -> bool {
    static KEYS: Keys = LazyLock::new(|| keys(MEASURING));
    KEYS.contains(key)
}

pub fn is_of_replacing(key: &str) -> bool {
    static KEYS: Keys = LazyLock::new(|| keys(REPLACING));
    KEYS.contains(key)
}

/// It says which thing, or of what, and not in what state.
pub fn is_identity(term: &Term) -> bool {
    static KEYS: Keys = LazyLock::new(|| keys(MATERIALS));
    (term.kind == Kind::Name && term.key != "ok") || KEYS.contains(&term.key)
}
