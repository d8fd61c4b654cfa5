//! Fonts, colours and spacing, for the light and the dark theme.

use std::sync::Arc;

use eframe::egui::{
    self, Color32, FontData, FontFamily, FontId, Stroke, TextStyle, Theme, Visuals, vec2,
};
use mads_core::Severity;
use mads_core::signal::Rgb;

use super::icons;

pub const SERIES_COLOURS: usize = 6;
/// Each colour comes in three shades.
pub const SERIES_SHADES: usize = 3 * SERIES_COLOURS;

/// The colours of one theme.
pub struct Palette {
    /// Behind the toolbar and the rail.
    pub frame: Color32,
    pub pane: Color32,
    /// Behind text fields and plots.
    pub well: Color32,
    pub stripe: Color32,
    pub control: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
    /// For plotted lines.
    pub series: [Color32; SERIES_COLOURS],
}

/// How a piece of news should be taken. Each has an icon, so that colour is never the only sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Info,
    Good,
    Warning,
    Error,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    frame: rgb(0x14161a),
    pane: rgb(0x1d2026),
    well: rgb(0x15171b),
    stripe: rgb(0x23262d),
    control: rgb(0x2d313a),
    line: rgb(0x353a44),
    text: rgb(0xdcdfe5),
    weak: rgb(0x939aa6),
    accent: rgb(0x62a8f5),
    good: rgb(0x5cc48e),
    warning: rgb(0xe8b455),
    error: rgb(0xf27d79),
    series: [
        rgb(0x62a8f5),
        rgb(0xf0a04b),
        rgb(0x5cc48e),
        rgb(0xd98be0),
        rgb(0x5ccfd8),
        rgb(0xf27d79),
    ],
};

const LIGHT: Palette = Palette {
    frame: rgb(0xe9ebef),
    pane: rgb(0xfafbfc),
    well: rgb(0xffffff),
    stripe: rgb(0xf1f3f6),
    control: rgb(0xf3f4f7),
    line: rgb(0xd0d4db),
    text: rgb(0x1f232a),
    weak: rgb(0x626975),
    accent: rgb(0x1b66c2),
    good: rgb(0x187a47),
    warning: rgb(0x935f00),
    error: rgb(0xbf2f2b),
    series: [
        rgb(0x1b66c2),
        rgb(0xc96a08),
        rgb(0x1c8a52),
        rgb(0x9c44a8),
        rgb(0x0d8590),
        rgb(0xc93a36),
    ],
};

pub fn palette(visuals: &Visuals) -> &'static Palette {
    if visuals.dark_mode { &DARK } else { &LIGHT }
}

/// A series colour as files have it, which is as the light theme shows it.
pub fn stored_colour(index: usize) -> Rgb {
    let [red, green, blue, _] = LIGHT.series_colour(index).to_array();
    Rgb([red, green, blue])
}

impl Palette {
    /// One of the series colours follows the theme. Any other is as it was chosen.
    pub fn shown(&self, stored: Rgb) -> Color32 {
        let Rgb([red, green, blue]) = stored;
        let index = (0..SERIES_SHADES).find(|&index| stored_colour(index) == stored);
        index.map_or(Color32::from_rgb(red, green, blue), |index| {
            self.series_colour(index)
        })
    }

    /// When the colours repeat, they are blended with the text's colour, so that the rounds differ.
    pub fn series_colour(&self, index: usize) -> Color32 {
        let round = index / self.series.len();
        let place = index % self.series.len();
        self.series[place].lerp_to_gamma(self.text, [0.0, 0.35, 0.6][round % 3])
    }

    /// A colour as a quiet background for text.
    pub fn tint(&self, colour: Color32) -> Color32 {
        // An amber that is dark enough to read on white would tint to beige.
        let colour = if colour == LIGHT.warning {
            rgb(0xffb000)
        } else {
            colour
        };
        self.pane.lerp_to_gamma(colour, 0.18)
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Info,
        }
    }
}

impl From<Option<Severity>> for Tone {
    fn from(severity: Option<Severity>) -> Self {
        severity.map_or(Self::Good, Self::from)
    }
}

impl Tone {
    pub fn colour(self, visuals: &Visuals) -> Color32 {
        let palette: &Palette = palette(visuals);
        match self {
            Self::Info => palette.accent,
            Self::Good => palette.good,
            Self::Warning => palette.warning,
            Self::Error => palette.error,
        }
    }

    pub fn icon(self) -> &'static str {
        match self {
            Self::Info => icons::INFO,
            Self::Good => icons::CHECK_CIRCLE,
            Self::Warning => icons::WARNING,
            Self::Error => icons::X_CIRCLE,
        }
    }
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn install(context: &egui::Context) {
    context.set_fonts(fonts());
    context.style_mut_of(Theme::Dark, |style| restyle(style, &DARK));
    context.style_mut_of(Theme::Light, |style| restyle(style, &LIGHT));
}

fn fonts() -> egui::FontDefinitions {
    let mut fonts = egui::FontDefinitions::default();
    let files: [(&str, &[u8]); 3] = [
        (
            "regular",
            include_bytes!("../../../../assets/fonts/Inter-Regular.ttf"),
        ),
        (
            "semibold",
            include_bytes!("../../../../assets/fonts/Inter-SemiBold.ttf"),
        ),
        (
            "icons",
            include_bytes!("../../../../assets/fonts/Phosphor.ttf"),
        ),
    ];
    for (name, bytes) in files {
        fonts
            .font_data
            .insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
    }
    let fallbacks = fonts
        .families
        .get(&FontFamily::Monospace)
        .cloned()
        .unwrap_or_default();
    for (family, first) in [
        (FontFamily::Proportional, "regular"),
        (bold(0.0).family, "semibold"),
    ] {
        let names = [first, "icons"]
            .map(str::to_owned)
            .into_iter()
            .chain(fallbacks.clone());
        fonts.families.insert(family, names.collect());
    }
    fonts
}

fn restyle(style: &mut egui::Style, palette: &Palette) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(11.5)),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Heading, bold(16.0)),
        (TextStyle::Monospace, FontId::monospace(12.5)),
    ]
    .into();
    style.spacing.item_spacing = vec2(8.0, 6.0);
    style.spacing.button_padding = vec2(9.0, 4.0);
    style.spacing.interact_size = vec2(24.0, 24.0);
    style.spacing.scroll = egui::style::ScrollStyle {
        foreground_color: true,
        dormant_handle_opacity: 0.25,
        active_handle_opacity: 0.4,
        interact_handle_opacity: 0.6,
        dormant_background_opacity: 0.0,
        active_background_opacity: 0.0,
        ..egui::style::ScrollStyle::thin()
    };
    style.interaction.selectable_labels = false;

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.pane;
    visuals.window_fill = palette.pane;
    visuals.extreme_bg_color = palette.well;
    visuals.faint_bg_color = palette.stripe;
    visuals.warn_fg_color = palette.warning;
    visuals.error_fg_color = palette.error;
    visuals.weak_text_color = Some(palette.weak);
    visuals.hyperlink_color = palette.accent;
    visuals.window_stroke = Stroke::new(1.0, palette.line);
    visuals.window_corner_radius = 10.into();
    visuals.selection.bg_fill = palette.pane.lerp_to_gamma(palette.accent, 0.24);
    visuals.selection.stroke = Stroke::new(1.0, palette.text.lerp_to_gamma(palette.accent, 0.45));

    let widgets = &mut visuals.widgets;
    let states = [
        (&mut widgets.noninteractive, 0.0),
        (&mut widgets.inactive, 0.0),
        (&mut widgets.hovered, 0.08),
        (&mut widgets.open, 0.08),
        (&mut widgets.active, 0.16),
    ];
    for (state, emphasis) in states {
        let fill = palette.control.lerp_to_gamma(palette.text, emphasis);
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.bg_stroke = Stroke::new(
            1.0,
            palette.line.lerp_to_gamma(palette.text, emphasis * 2.0),
        );
        state.fg_stroke = Stroke::new(1.3, palette.text);
        state.corner_radius = 5.into();
        state.expansion = 0.0;
    }
}
