//! Every colour, font size and distance.

use egui::{Color32, FontFamily, FontId, RichText, Ui};

pub mod space {
    pub const XS: f32 = 4.0;
    pub const S: f32 = 8.0;
    pub const M: f32 = 12.0;
    pub const L: f32 = 16.0;
}

pub const RADIUS: f32 = 8.0;
pub const CONTROL_HEIGHT: f32 = 28.0;
/// Wider text is hard to read.
pub const PAGE_WIDTH: f32 = 980.0;
/// Marks on an image and what sets them off from it, in either theme.
pub const INK: Color32 = Color32::WHITE;
pub const INK_SHADOW: Color32 = Color32::from_black_alpha(170);
pub(super) const SEMIBOLD: &str = "semibold";

#[derive(Clone, Copy)]
pub enum Font {
    Caption,
    Label,
    Body,
    Strong,
    Code,
    Title,
    Figure,
    Icon,
}

impl Font {
    pub fn id(self) -> FontId {
        let semibold = |size| FontId::new(size, FontFamily::Name(SEMIBOLD.into()));
        match self {
            Self::Caption => FontId::proportional(11.5),
            Self::Label => semibold(11.0),
            Self::Body => FontId::proportional(13.0),
            Self::Strong => semibold(13.0),
            Self::Code => FontId::monospace(12.0),
            Self::Title => semibold(15.0),
            Self::Figure => semibold(24.0),
            Self::Icon => FontId::proportional(17.0),
        }
    }

    pub fn text(self, text: impl Into<String>) -> RichText {
        RichText::new(text).font(self.id())
    }
}

pub struct Palette {
    /// Behind the cards.
    pub page: Color32,
    pub panel: Color32,
    pub card: Color32,
    /// Plots, code and text fields.
    pub well: Color32,
    pub control: Color32,
    pub hover: Color32,
    pub border: Color32,
    pub shadow: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    /// Text on a fill of one of the colours below.
    pub on_fill: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub caution: Color32,
    pub danger: Color32,
    /// Marks what is simulated, and nothing else.
    pub simulated: Color32,
    /// For curves that share a plot.
    pub series: [Color32; 6],
}

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

impl Palette {
    pub const DARK: Self = Self {
        page: rgb(0x0e1013),
        panel: rgb(0x14171b),
        card: rgb(0x191d23),
        well: rgb(0x0f1115),
        control: rgb(0x232830),
        hover: rgb(0x2d333d),
        border: rgb(0x2a2f38),
        shadow: Color32::from_black_alpha(120),
        text: rgb(0xe4e8ee),
        muted: rgb(0xa0a8b6),
        faint: rgb(0x747d8c),
        on_fill: rgb(0x0b0d10),
        accent: rgb(0x66a3ff),
        good: rgb(0x4fd08d),
        caution: rgb(0xf5b84e),
        danger: rgb(0xff6e6a),
        simulated: rgb(0xb99aff),
        series: [
            rgb(0x4cc9f0),
            rgb(0xf5b84e),
            rgb(0x4fd08d),
            rgb(0xf47fb4),
            rgb(0xd9e05b),
            rgb(0xa9b4c4),
        ],
    };

    pub const LIGHT: Self = Self {
        page: rgb(0xeff1f4),
        panel: rgb(0xf9fafb),
        card: rgb(0xffffff),
        well: rgb(0xf4f5f8),
        control: rgb(0xeceef2),
        hover: rgb(0xdfe3e9),
        border: rgb(0xd9dde4),
        shadow: Color32::from_black_alpha(40),
        text: rgb(0x161a21),
        muted: rgb(0x4d5665),
        faint: rgb(0x737c8b),
        on_fill: rgb(0xffffff),
        accent: rgb(0x1c62d6),
        good: rgb(0x12794a),
        caution: rgb(0x9a5b00),
        danger: rgb(0xcc2f2f),
        simulated: rgb(0x7040d6),
        series: [
            rgb(0x0a8fc2),
            rgb(0xd9820b),
            rgb(0x1a9e60),
            rgb(0xd1458b),
            rgb(0x8a9106),
            rgb(0x66738a),
        ],
    };

    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &Self::DARK } else { &Self::LIGHT }
    }

    /// A background that carries a hint of `tone`.
    pub fn tint(&self, tone: Color32) -> Color32 {
        self.card.lerp_to_gamma(tone, 0.12)
    }
}
