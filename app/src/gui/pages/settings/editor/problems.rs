//! What the checks have found, each with its fixes.

use eframe::egui::{Button, Frame, Label, Margin, Panel, RichText, ScrollArea, Ui};
use mads_core::Severity;
use mads_core::settings::{Edit, Finding, Fix};
use mads_core::text::{counted, excerpt};

use super::super::inputs::{Inputs, OverlapPlace, is_overlap};
use super::super::selection::Action;
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::Intent;

const ROW_HEIGHT: f32 = 26.0;

const ROWS_IN_VIEW: usize = 3;

/// On a page that is lower, or narrow, only an error unfolds the list by itself.
const LOW_PAGE: f32 = 390.0;

#[derive(Default)]
pub struct Problems {
    /// What the user has chosen, if anything.
    is_open: Option<bool>,
}

impl Problems {
    /// A list at the bottom of the page.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        inputs: Inputs<'_>,
        actions: &mut Vec<Action>,
        intents: &mut Vec<Intent>,
    ) {
        let mut rejected = Vec::new();
        if let Ok(settings) = inputs.draft.settings() {
            rejected.extend(inputs.rejected.iter().map(|it| it.finding(settings)));
        }
        let mut findings = Vec::from_iter(rejected.iter().chain(inputs.draft.findings()));
        let count = findings.len();
        findings.retain(|it| inputs.overlaps_in != OverlapPlace::Card || !is_overlap(it));
        findings.sort_by_key(|finding| finding.severity);
        let is_small =
            ui.available_height() < LOW_PAGE || ui.available_width() < widgets::NARROW_PAGE;
        let urgent = if is_small {
            Severity::Error
        } else {
            Severity::Warning
        };
        let is_open = self
            .is_open
            .unwrap_or(findings.first().is_some_and(|it| it.severity <= urgent));
        let rows = if is_open {
            findings.len().min(ROWS_IN_VIEW)
        } else {
            0
        };
        let frame = Frame::new().inner_margin(Margin {
            top: 3,
            bottom: 3,
            ..Margin::symmetric(10, 0)
        });
        Panel::bottom("problems")
            .frame(frame)
            .resizable(false)
            .exact_size(31.0 + rows as f32 * ROW_HEIGHT)
            .show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.horizontal(|ui| {
                    if findings.is_empty() {
                        no_findings_ui(ui, inputs, count > 0);
                    } else if summary_ui(ui, &findings, is_open) {
                        self.is_open = Some(!is_open);
                    }
                });
                if rows == 0 {
                    return;
                }
                ui.spacing_mut().item_spacing.y = ROW_HEIGHT - widgets::ROW_HEIGHT;
                let area = ScrollArea::vertical()
                    .id_salt("problems")
                    .auto_shrink(false)
                    .min_scrolled_height(0.0);
                area.show_rows(ui, widgets::ROW_HEIGHT, findings.len(), |ui, range| {
                    for finding in &findings[range] {
                        row_ui(ui, finding, inputs.is_editable, actions, intents);
                    }
                });
            });
    }
}

fn no_findings_ui(ui: &mut Ui, inputs: Inputs<'_>, has_overlaps: bool) {
    // The draft cannot show a file that is missing, or that is not text.
    if let Some(problem) = &inputs.session.broker.status.file_problem
        && !inputs.draft.is_unsaved()
    {
        widgets::tone_icon(ui, Tone::Error);
        widgets::cell(ui, format::capitalised(problem));
    } else if has_overlaps {
        ui.weak("No other problems");
    } else {
        widgets::tone_icon(ui, Tone::Good);
        ui.weak("No problems");
    }
}

/// Returns whether it was clicked.
fn summary_ui(ui: &mut Ui, findings: &[&Finding], is_open: bool) -> bool {
    let counts = findings
        .chunk_by(|a, b| a.severity == b.severity)
        .map(|alike| counted(alike.len(), &alike[0].severity.to_string()));
    let text = Vec::from_iter(counts).join(", ");
    let caret = if is_open {
        icons::CARET_DOWN
    } else {
        icons::CARET_RIGHT
    };
    ui.add(Button::new(widgets::with_icon(caret, &text)).frame(false))
        .accessible_name(text)
        .clicked()
}

fn row_ui(
    ui: &mut Ui,
    finding: &Finding,
    is_editable: bool,
    actions: &mut Vec<Action>,
    intents: &mut Vec<Intent>,
) {
    let section = finding.path.first();
    // Where there is no room for them, the row leads to the form, which has them.
    let has_room = section.is_none() || ui.available_width() + 20.0 >= widgets::NARROW_PAGE;
    let fixes = |ui: &mut Ui| {
        if is_editable && has_room {
            for fix in finding.fix.iter().flat_map(Fix::choices) {
                fix_button_ui(ui, fix, intents);
            }
        }
    };
    widgets::sides(ui, fixes, |ui| {
        widgets::tone_icon(ui, finding.severity.into());
        let link = widgets::column(ui, 58.0, |ui| ui.link(format!("Line {}", finding.line)));
        if link.on_hover_text("Show it").clicked() {
            actions.push(Action::Locate {
                line: finding.line,
                section: section.cloned(),
            });
        }
        match section {
            Some(name) if !finding.message.contains(name.as_str()) => {
                widgets::cell(ui, format!("[{}] {}", excerpt(name, 40), finding.message))
            }
            _ => widgets::cell(ui, &finding.message),
        }
    });
}

/// A finding under the field that it is about.
pub fn in_place_ui(ui: &mut Ui, finding: &Finding, is_editable: bool, intents: &mut Vec<Intent>) {
    let tone: Tone = finding.severity.into();
    let text = RichText::new(format!("{} {}", tone.icon(), finding.message))
        .size(12.0)
        .color(tone.colour(ui.visuals()));
    ui.add(Label::new(text).wrap());
    if is_editable {
        fixes_ui(ui, finding.fix.iter().flat_map(Fix::choices), intents);
    }
}

/// A row for each, with what the user should know before taking it.
pub fn fixes_ui<'a>(ui: &mut Ui, fixes: impl Iterator<Item = &'a Fix>, intents: &mut Vec<Intent>) {
    for fix in fixes {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            fix_button_ui(ui, fix, intents);
            if let Some(note) = fix.note() {
                ui.add(Label::new(RichText::new(note).small().weak()).extend());
            }
        });
    }
}

fn fix_button_ui(ui: &mut Ui, fix: &Fix, intents: &mut Vec<Intent>) {
    let label = excerpt(fix.label(), 60);
    let button = Button::new(widgets::with_icon(icons::WRENCH, &label)).truncate();
    let mut button = ui.add(button).accessible_name(label);
    if let Some(note) = fix.note() {
        button = button.on_hover_text(note);
    }
    if button.clicked() {
        intents.push(Edit::Fix(fix.clone()).into());
    }
}
