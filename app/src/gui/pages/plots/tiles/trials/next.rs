//! The number and the details of the next trial, with Start and Stop.

use eframe::egui::{Checkbox, RichText, Ui};
use mads_core::bag::{Dialect, Marker, Trial};
use mads_core::text::excerpt;

use super::{DIALECT, detail_names};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent, Purpose, TrialsIntent};
use crate::gui::model::sources::{OpenSource, subscriptions};
use crate::gui::pages::plots::scene::TileInputs;
use crate::units;

pub const ROW_GAP: f32 = 5.0;

const LEAST_FIELD_WIDTH: f32 = 190.0;
const LABEL_WIDTH: f32 = 66.0;

/// For that many details. The buttons and the sentence under them have a row each.
pub fn height(details: usize, width: f32) -> f32 {
    let rows = 2 + details.div_ceil(fields_in_a_row(details, width));
    rows as f32 * (widgets::ROW_HEIGHT + ROW_GAP)
}

fn fields_in_a_row(details: usize, width: f32) -> usize {
    ((width / LEAST_FIELD_WIDTH) as usize).min(details).max(1)
}

pub fn next_ui(ui: &mut Ui, tile: TileInputs<'_>, source: &OpenSource, intents: &mut Vec<Intent>) {
    let model = tile.inputs.trials;
    let running = model.running(tile.inputs.sources);
    let dialect = running.map_or(tile.plot.option(DIALECT), |it| it.marker.dialect);
    let obstacle = obstacle(tile, source, dialect);
    let details = details_ui(ui, tile, intents);
    ui.horizontal(|ui| {
        let number = number_ui(ui, model.next_number(&source.id), intents);
        let can_start = obstacle.is_none() && running.is_none();
        let start = widgets::primary_button(ui, can_start, icons::PLAY, "Start");
        if start.accessible_name("Start the trial").clicked() {
            let marker = Marker {
                is_start: true,
                dialect,
                number: number.to_string(),
                details,
            };
            intents.push(TrialsIntent::Mark(marker).into());
        }
        let can_stop = obstacle.is_none() && running.is_some();
        let stop = widgets::primary_button(ui, can_stop, icons::STOP, "Stop");
        if stop.accessible_name("Stop the trial").clicked()
            && let Some(trial) = running
        {
            let marker = Marker {
                is_start: false,
                ..trial.marker.clone()
            };
            intents.push(TrialsIntent::Mark(marker).into());
        }
        keep_ui(ui, tile, intents);
    });
    let text = match (obstacle, running) {
        (Some(obstacle), _) => RichText::new(widgets::with_icon(Tone::Warning.icon(), &obstacle))
            .color(Tone::Warning.colour(ui.visuals())),
        (None, Some(trial)) => RichText::new(progress(ui, tile, trial)).strong(),
        (None, None) => RichText::new("No trial is running.").weak(),
    };
    widgets::cell(ui, text);
}

/// Why no marker can be sent now, or none would come back.
fn obstacle(tile: TileInputs<'_>, source: &OpenSource, dialect: Dialect) -> Option<String> {
    let topic = dialect.topic();
    let watched = subscriptions(&source.watched);
    if !watched.is_empty() && !watched.iter().any(|it| it.matches(topic.as_bytes())) {
        return Some(format!(
            "Trials need {topic} among the topics that this source watches."
        ));
    }
    tile.inputs.reach().network(&source.id).err()
}

fn progress(ui: &Ui, tile: TileInputs<'_>, trial: &Trial) -> String {
    ui.ctx().request_repaint_after_secs(0.5);
    let title = excerpt(&trial.marker.title(), 40);
    let length = units::duration(tile.inputs.sources.now - trial.start);
    format!("{title} has been running for {length}.")
}

/// A number that has just been typed counts at once, since a click on Start is what ends the typing.
fn number_ui(ui: &mut Ui, next: u64, intents: &mut Vec<Intent>) -> u64 {
    widgets::column(ui, LABEL_WIDTH, |ui| ui.weak("Next trial"));
    let parse = |text: &str| {
        text.trim()
            .parse::<u32>()
            .map_err(|_| "type a whole number")
    };
    let name = "Number of the next trial";
    let Some(typed) = widgets::typed_value(ui, name, &next.to_string(), "", 48.0, parse) else {
        return next;
    };
    intents.push(TrialsIntent::Number(typed.into()).into());
    typed.into()
}

/// Returns the details that are not empty, with any that has just been typed.
fn details_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    intents: &mut Vec<Intent>,
) -> Vec<(String, String)> {
    let names = detail_names(tile.plot);
    let columns = fields_in_a_row(names.len(), ui.available_width());
    let gap = ui.spacing().item_spacing.x;
    let width = (ui.available_width() + gap) / columns as f32 - LABEL_WIDTH - 2.0 * gap - 1.0;
    let parse = |text: &str| match text.trim() {
        text if text.chars().count() > Marker::MAX_DETAIL_CHARS => Err(format!(
            "there is room for {} characters",
            Marker::MAX_DETAIL_CHARS
        )),
        text => Ok(text.to_owned()),
    };
    let mut details = Vec::new();
    for row in names.chunks(columns) {
        ui.horizontal(|ui| {
            for name in row {
                let label = RichText::new(format::capitalised(name)).weak();
                widgets::column(ui, LABEL_WIDTH, |ui| widgets::cell(ui, label));
                let known = tile.inputs.trials.memory.details.get(name);
                let mut text = known.cloned().unwrap_or_default();
                let field = format!("Trial's {name}");
                if let Some(typed) = widgets::typed_value(ui, &field, &text, "", width, parse) {
                    intents.push(TrialsIntent::Describe(name.clone(), typed.clone()).into());
                    text = typed;
                }
                if !text.is_empty() {
                    details.push((name.clone(), text));
                }
            }
        });
    }
    details
}

fn keep_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let folder = tile.inputs.trials.memory.folder.as_ref();
    let help = match folder {
        Some(folder) => format!("Each trial gets a bag file in {}", folder.display()),
        None => "Choose a folder, in which each trial gets a bag file of its own".to_owned(),
    };
    let mut keeps = folder.is_some();
    let check = ui.add_enabled(
        tile.is_editable(),
        Checkbox::new(&mut keeps, "Save as bags"),
    );
    if check.on_hover_text(help).changed() {
        intents.push(match folder {
            Some(_) => TrialsIntent::Keep(None).into(),
            None => FileIntent::Browse(Purpose::KeepTrials).into(),
        });
    }
}
