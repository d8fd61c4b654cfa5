//! What the checks have found, each with its fix.

use eframe::egui::{Button, Frame, Label, Margin, Panel, RichText, ScrollArea, Ui};
use mads_core::Severity;
use mads_core::settings::{Edit, Finding};
use mads_core::text::{counted, excerpt};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::Intent;

const ROW_HEIGHT: f32 = 26.0;

const ROWS_IN_VIEW: usize = 4;

#[derive(Default)]
pub struct Problems {
    is_folded: bool,
}

impl Problems {
    /// A list at the bottom of the pane. Returns the finding that the user wants to see in place.
    pub fn ui<'a>(
        &mut self,
        ui: &mut Ui,
        mut findings: Vec<&'a Finding>,
        is_editable: bool,
        intents: &mut Vec<Intent>,
    ) -> Option<&'a Finding> {
        let rows: usize = if self.is_folded {
            0
        } else {
            findings.len().min(ROWS_IN_VIEW)
        };
        let frame = Frame::new().inner_margin(Margin {
            top: 4,
            ..Margin::ZERO
        });
        let mut wanted = None;
        Panel::bottom("problems")
            .frame(frame)
            .resizable(false)
            .exact_size(28.0 + rows as f32 * ROW_HEIGHT)
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                self.summary_ui(ui, &findings);
                if rows == 0 {
                    return;
                }
                findings.sort_by_key(|finding| finding.severity);
                ui.spacing_mut().item_spacing.y = ROW_HEIGHT - widgets::ROW_HEIGHT;
                let area = ScrollArea::vertical()
                    .id_salt("problems")
                    .auto_shrink(false)
                    .min_scrolled_height(0.0);
                area.show_rows(ui, widgets::ROW_HEIGHT, findings.len(), |ui, range| {
                    for &finding in &findings[range] {
                        let place = |ui: &mut Ui| {
                            widgets::tone_icon(ui, finding.severity.into());
                            let link = widgets::column(ui, 58.0, |ui| {
                                ui.link(format!("Line {}", finding.line))
                            });
                            widgets::cell(ui, &finding.message);
                            link.on_hover_text("Show it").clicked()
                        };
                        let ((), was_clicked) = widgets::sides(
                            ui,
                            |ui| fix_ui(ui, finding, is_editable, intents),
                            place,
                        );
                        wanted = wanted.or(was_clicked.then_some(finding));
                    }
                });
            });
        wanted
    }

    fn summary_ui(&mut self, ui: &mut Ui, findings: &[&Finding]) {
        ui.horizontal(|ui| {
            if findings.is_empty() {
                widgets::tone_icon(ui, Tone::Good);
                ui.weak("No problems");
                return;
            }
            let counts = [Severity::Error, Severity::Warning, Severity::Note]
                .into_iter()
                .filter_map(|severity| {
                    let count = findings
                        .iter()
                        .filter(|finding| finding.severity == severity)
                        .count();
                    (count > 0).then(|| counted(count, &severity.to_string()))
                });
            let text = counts.collect::<Vec<String>>().join(", ");
            let caret = if self.is_folded {
                icons::CARET_RIGHT
            } else {
                icons::CARET_DOWN
            };
            self.is_folded ^= ui
                .add(Button::new(widgets::with_icon(caret, &text)).frame(false))
                .accessible_name(text)
                .clicked();
        });
    }
}

/// A finding under the field that it is about.
pub fn in_place_ui(ui: &mut Ui, finding: &Finding, is_editable: bool, intents: &mut Vec<Intent>) {
    let tone: Tone = finding.severity.into();
    let text = RichText::new(format!("{} {}", tone.icon(), finding.message))
        .size(12.0)
        .color(tone.colour(ui.visuals()));
    ui.add(Label::new(text).wrap());
    if finding.fix.is_some() {
        ui.horizontal_wrapped(|ui| fix_ui(ui, finding, is_editable, intents));
    }
}

fn fix_ui(ui: &mut Ui, finding: &Finding, is_editable: bool, intents: &mut Vec<Intent>) {
    let Some(fix) = finding.fix.as_ref().filter(|_| is_editable) else {
        return;
    };
    if widgets::button(ui, icons::WRENCH, &excerpt(fix.label(), 44)).clicked() {
        intents.push(Edit::Fix(fix.clone()).into());
    }
    if let Some(note) = fix.note() {
        ui.label(RichText::new(note).small().weak());
    }
}
