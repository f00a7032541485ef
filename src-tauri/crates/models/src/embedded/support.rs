//! Whether some word of the request speaks for each kind of step in the answer.
//!
//! This is a guard and no reader of meaning: all it can do is turn a plan into a question.

use script::{Script, Step};

use super::look::with_examples;
use super::protocol::{Draft, Head};
use super::reading::Reading;

const FOR_A_WHILE: &str = "back restor return revert reset undo only just temporar afterward keep \
                           kept without while during moment brief before found";
const ORIGIN: &str = "0 zero origin cent recent middle home";
/// How a step begins, or after a space what it holds, and how the words begin that speak for it.
const CUES: &[(&str, &str)] = &[
    (
        "scan",
        "scan sacn scna rescan imag image img reimag pic photo topo frame map remap raster look see view overview \
         shot snap grab acquir record captur movie film timelapse series stack again repeat redo \
         another show zoom close magnif height",
    ),
    (
        "spectrum",
        "spec sts di didv iv measur sweep curve ramp cits ldos dos conductance grid record",
    ),
    ("zspectrum", "z iz zspec distance height approach retract barrier decay work"),
    ("pulse", "puls pulse vpuls zap kick blast shock jolt hit fire blip"),
    ("poke", "pok dip indent dunk tap plunge crash push touch jab prod dig into"),
    ("withdraw", "withdr retract pull back lift park away out off up raise"),
    ("approach", "approach reapproach autoapproach engag reengag land tunnel down contact bring"),
    ("coarse", "coarse motor step walk slip"),
    ("move to 0 nm, 0 nm", ORIGIN),
    (" center 0 nm, 0 nm", ORIGIN),
    ("feedback", "feedback fb loop control servo regulat z height"),
    ("lockin", "lock li lia mod vmod dither wiggle wobble excit ac hz khz"),
    ("with lockin", "lock lia mod vmod dither di didv conductance ldos dos density qpi map"),
    ("with height", "height ch z lift closer nearer raise lower above offset retract"),
    ("with bias", FOR_A_WHILE),
    ("with setpoint", FOR_A_WHILE),
    (" stabilize", FOR_A_WHILE),
    ("safetip", "safe protect guard"),
    ("gain", "gain p i proportional integral pi loop feedback"),
    ("channels", "channel record sav store log acquir signal"),
    (
        "wait",
        "wait paus sit settl rest hold hang stand sleep give idle delay let relax break after later",
    ),
    ("survey", "survey mosaic til overview patchwork montage adjacent neighb"),
    ("find flat", "find search locat look flat terrace clean smooth"),
    ("grid", "grid cits array matrix mesh map spectra"),
    ("line", "line along cut profile across path row spectra"),
    ("track", "track drift follow lock"),
    ("settle", "drift settl creep"),
    ("check tip", "tip apex probe"),
    ("condition tip", "condition recondition repair until till auto"),
    ("sample", "sample crystal substrate surface"),
    ("tip", "tip apex"),
    ("log", "log note write record jot"),
];

/// The first kind of step that nothing in the request speaks for.
pub fn unsupported(draft: &Draft, reading: &Reading) -> Option<&'static str> {
    let earlier = if draft.looks_back() { reading.earlier.as_str() } else { "" };
    let said = format!("{} {earlier}", reading.shown()).to_lowercase();
    let words = Vec::from_iter(said.split(|c: char| !c.is_alphanumeric()));
    let is_cued = |cues: &str| cues.split(' ').any(|cue| words.iter().any(|it| is_form(it, cue)));
    let scripts = draft.lines.iter().filter(|line| line.head == Head::Act);
    let scripts = scripts.filter_map(|line| with_examples(&line.text).parse().ok());
    scripts.flat_map(|script| openings(&script)).find_map(|step| {
        let fits =
            |kind: &str| step.starts_with(kind) || kind.starts_with(' ') && step.contains(kind);
        CUES.iter().find(|(kind, cues)| fits(kind) && !is_cued(cues)).map(|(kind, _)| kind.trim())
    })
}

/// Every step at any depth, without the steps that it holds or the words that it quotes.
fn openings(script: &Script) -> Vec<String> {
    let of_step = |step: &Step| {
        let end =
            if matches!(step, Step::Log(_) | Step::Sample(..) | Step::Tip(_)) { ' ' } else { ':' };
        let opening = step.to_string().split(end).next().map(str::to_owned);
        opening.into_iter().chain(step.body().into_iter().flat_map(openings)).collect::<Vec<_>>()
    };
    script.0.iter().flat_map(of_step).collect()
}

/// The longer the cue, the more it forgives: an ending, and then a slip of the finger.
fn is_form(word: &str, cue: &str) -> bool {
    let is_near =
        |word: &str| word.get(..1) == cue.get(..1) && strsim::osa_distance(word, cue) <= 1;
    match cue.len() {
        ..3 => word == cue,
        3..5 => word.starts_with(cue),
        length => {
            is_near(word)
                || length > 5 && word.get(..length).is_some_and(is_near)
                || word.starts_with(cue)
        }
    }
}
