//! How the window looks: tokens, fonts, icons and the widgets built from them. Panels name no
//! colour or font size of their own.

pub mod icon;
pub mod markdown;
pub mod text;
pub mod tokens;
pub mod widgets;

use std::sync::Arc;

use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, Margin, Shadow, Stroke, Style,
    TextStyle, Theme, vec2,
};

use tokens::{CONTROL_HEIGHT, Font, Palette, RADIUS, SEMIBOLD, space};

pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    ctx.style_mut_of(Theme::Dark, |style| apply(&Palette::DARK, style));
    ctx.style_mut_of(Theme::Light, |style| apply(&Palette::LIGHT, style));
}

fn fonts() -> FontDefinitions {
    let files: [(&str, &[u8]); 4] = [
        ("regular", include_bytes!("../../fonts/Inter-Regular.otf")),
        (SEMIBOLD, include_bytes!("../../fonts/Inter-SemiBold.otf")),
        ("mono", include_bytes!("../../fonts/JetBrainsMono-Regular.ttf")),
        ("icons", include_bytes!("../../fonts/Phosphor.ttf")),
    ];
    let families = [
        (FontFamily::Proportional, "regular"),
        (FontFamily::Name(SEMIBOLD.into()), SEMIBOLD),
        (FontFamily::Monospace, "mono"),
    ];
    let load = |(name, bytes): (&str, _)| {
        let mut font = FontData::from_static(bytes);
        if name == "icons" {
            // To match the height and centre line of the letters.
            (font.tweak.scale, font.tweak.y_offset_factor) = (1.15, 0.13);
        }
        (name.to_owned(), Arc::new(font))
    };
    FontDefinitions {
        font_data: files.map(load).into(),
        families: families.map(|(family, face)| (family, vec![face.into(), "icons".into()])).into(),
    }
}

fn apply(palette: &Palette, style: &mut Style) {
    style.text_styles = [
        (TextStyle::Small, Font::Caption.id()),
        (TextStyle::Body, Font::Body.id()),
        (TextStyle::Button, Font::Body.id()),
        (TextStyle::Heading, Font::Title.id()),
        (TextStyle::Monospace, Font::Code.id()),
    ]
    .into();
    // Motion costs frames, and a blinking cursor would never let the window rest.
    style.animation_time = 0.0;
    style.scroll_animation = egui::style::ScrollAnimation::none();
    style.visuals.text_cursor.blink = false;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(space::S, space::S);
    spacing.button_padding = vec2(10.0, space::XS);
    spacing.interact_size = vec2(CONTROL_HEIGHT, 18.0);
    spacing.extra_text_line_spacing = 2.0;
    spacing.menu_margin = Margin::from(space::S);
    spacing.window_margin = Margin::from(space::L);
    spacing.scroll.bar_width = 6.0;
    spacing.scroll.dormant_handle_opacity = 0.3;

    let visuals = &mut style.visuals;
    let border = Stroke::new(1.0, palette.border);
    let shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: palette.shadow };
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.card;
    visuals.window_stroke = border;
    (visuals.window_shadow, visuals.popup_shadow) = (shadow, shadow);
    (visuals.window_corner_radius, visuals.menu_corner_radius) = (RADIUS.into(), RADIUS.into());
    visuals.extreme_bg_color = palette.well;
    visuals.faint_bg_color = palette.control;
    visuals.weak_text_color = Some(palette.faint);
    visuals.hyperlink_color = palette.accent;
    (visuals.warn_fg_color, visuals.error_fg_color) = (palette.caution, palette.danger);
    visuals.selection.bg_fill = palette.accent.gamma_multiply(0.3);
    visuals.selection.stroke = Stroke::new(1.0, palette.accent);
    visuals.text_cursor.stroke = Stroke::new(1.5, palette.accent);
    visuals.interact_cursor = Some(egui::CursorIcon::PointingHand);
    visuals.disabled_alpha = 0.4;

    let widgets = &mut visuals.widgets;
    let states: [(_, Color32, Color32); 5] = [
        (&mut widgets.noninteractive, palette.panel, palette.border),
        (&mut widgets.inactive, palette.control, palette.border),
        (&mut widgets.hovered, palette.hover, palette.faint),
        (&mut widgets.active, palette.hover, palette.accent),
        (&mut widgets.open, palette.hover, palette.border),
    ];
    for (widget, fill, outline) in states {
        (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
        widget.bg_stroke = Stroke::new(1.0, outline);
        widget.fg_stroke = Stroke::new(1.0, palette.text);
        widget.corner_radius = (RADIUS - 2.0).into();
        widget.expansion = 0.0;
    }
}
