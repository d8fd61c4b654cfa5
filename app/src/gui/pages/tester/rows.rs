//! The rows of the tester's lists.

use eframe::egui::{Color32, Label, Response, RichText, Ui};
use mads_core::health::Answer;
use mads_core::text::{self, excerpt};
use mads_core::topic::Miss;

use crate::gui::kit::theme::{Tone, bold, palette};
use crate::gui::kit::{icons, widgets};

/// Longer lists are cut, with a line that says so. The matrix has everything.
pub const MAX_ROWS: usize = 60;
pub const MAX_MISSES: usize = 5;
/// Looking for slips costs more than matching, so only so many are tried.
pub const MAX_TRIED: usize = 300;

const ICON_WIDTH: f32 = 18.0;

/// How an answer is marked, in a list and in the matrix.
#[derive(Clone, Copy)]
pub struct Look {
    pub icon: &'static str,
    pub colour: Color32,
}

impl Look {
    pub fn of(answer: Answer, ui: &Ui) -> Self {
        let colours = palette(ui.visuals());
        let look = |icon, colour| Self { icon, colour };
        match answer {
            Answer::Receives | Answer::Sent => Self::of_tone(Tone::Good, ui),
            Answer::CannotRead => Self::of_tone(Tone::Error, ui),
            Answer::NotSubscribed | Answer::UntilRestarted | Answer::UntilSavedAndRestarted => {
                Self::of_tone(Tone::Warning, ui)
            }
            Answer::OnceRestarted | Answer::OnceSavedAndRestarted => {
                look(icons::ARROWS_CLOCKWISE, colours.warning)
            }
            Answer::OnceSaved | Answer::WhenRunning | Answer::IfRunning => {
                look(icons::CIRCLE_DASHED, colours.accent)
            }
            Answer::Discards => look(icons::FUNNEL, colours.weak),
            Answer::NotOnceSaved | Answer::Misses => look(icons::MINUS_CIRCLE, colours.weak),
        }
    }

    pub fn of_tone(tone: Tone, ui: &Ui) -> Self {
        Self {
            icon: tone.icon(),
            colour: tone.colour(ui.visuals()),
        }
    }

    pub fn of_miss(is_slip: bool, ui: &Ui) -> Self {
        if is_slip {
            Self::of_tone(Tone::Warning, ui)
        } else {
            Self::of(Answer::Misses, ui)
        }
    }

    pub fn icon_ui(self, ui: &mut Ui) {
        let icon = RichText::new(self.icon).size(15.0).color(self.colour);
        widgets::column(ui, ICON_WIDTH, |ui| ui.label(icon));
    }
}

/// An icon, a line beside it, and details below that.
pub fn row_ui(
    ui: &mut Ui,
    look: Look,
    headline: impl FnOnce(&mut Ui),
    details: impl FnOnce(&mut Ui),
) {
    ui.horizontal_top(|ui| {
        look.icon_ui(ui);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing = [5.0, 0.0].into();
            ui.horizontal(headline);
            ui.spacing_mut().interact_size.y = 16.0;
            ui.horizontal(details);
        });
    });
}

pub fn name_ui(ui: &mut Ui, name: &str) -> Response {
    let font = bold(13.0);
    ui.label(RichText::new(excerpt(name, 32)).font(font))
}

pub fn reason_ui(ui: &mut Ui, reason: &str) {
    ui.add(Label::new(RichText::new(reason).weak()).wrap());
}

/// `what` is the subscription that misses, if the name is not that of the topic.
pub fn miss_ui(ui: &mut Ui, name: &str, what: &str, miss: &Miss) {
    let reason = format!("{what} misses: {}", excerpt(&miss.reason, 200));
    row_ui(
        ui,
        Look::of_miss(miss.is_slip, ui),
        |ui| _ = name_ui(ui, name),
        |ui| reason_ui(ui, reason.trim_start()),
    );
}

pub fn more_ui(ui: &mut Ui, count: usize, shown: usize) {
    if count > shown {
        let rest = text::count((count - shown) as u64);
        ui.weak(format!("… and {rest} more"));
    }
}
