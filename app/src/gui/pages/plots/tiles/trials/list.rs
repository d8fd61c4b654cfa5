//! The list of a source's trials, which opens, saves and overlays them.

use std::ops::RangeInclusive;
use std::path::Path;

use eframe::egui::{Checkbox, RichText, ScrollArea, Ui};
use mads_core::bag::Trial;
use mads_core::recording::Location;
use mads_core::text::{counted, excerpt};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, icons, widgets};
use crate::gui::model::intent::{
    FileIntent, Intent, Medium, PlotsIntent, Purpose, SessionIntent, TrialsIntent,
};
use crate::gui::model::sources::OpenSource;
use crate::gui::model::trials::{MAX_OVERLAID, stem_for};
use crate::gui::pages::plots::scene::TileInputs;
use crate::units;

/// The view of a trial has this share of its length before it, and after it.
const MARGIN: f64 = 0.05;

#[derive(Default)]
pub struct ListView {
    /// The starts of the trials that are ticked.
    ticked: Vec<f64>,
}

impl ListView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        source: &OpenSource,
        intents: &mut Vec<Intent>,
    ) {
        let trials = tile.inputs.trials.of(&source.id);
        if trials.is_empty() {
            let sentence = if !source.is_live() {
                "This recording has no trials."
            } else if source.is_broker() {
                "Trials are listed here, also those that MADS's own programs mark."
            } else {
                "Trials need a MADS broker."
            };
            widgets::hint(ui, sentence);
            return;
        }
        self.ticked
            .retain(|&start| trials.iter().any(|it| it.start == start));
        if tile.medium == Medium::Screen {
            self.heading_ui(ui, source, trials, intents);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical()
            .min_scrolled_height(0.0)
            .auto_shrink(false);
        area.show_rows(ui, widgets::ROW_HEIGHT, trials.len(), |ui, rows| {
            for trial in trials.iter().rev().take(rows.end).skip(rows.start) {
                ui.push_id(trial.start.to_bits(), |ui| {
                    self.row_ui(ui, tile, source, trial, intents)
                });
            }
        });
    }

    fn heading_ui(
        &self,
        ui: &mut Ui,
        source: &OpenSource,
        trials: &[Trial],
        intents: &mut Vec<Intent>,
    ) {
        let overlay = |ui: &mut Ui| {
            widgets::button_if(ui, self.ticked.len() > 1, "", "Overlay")
                .accessible_name("Overlay the trials")
                .on_hover_text("Lays the ticked trials over each other, from their starts")
                .on_disabled_hover_text(format!("Tick 2 to {MAX_OVERLAID} trials"))
        };
        let count = |ui: &mut Ui| ui.weak(counted(trials.len(), "trial"));
        if widgets::sides(ui, overlay, count).0.clicked() {
            let ticked = trials.iter().filter(|it| self.ticked.contains(&it.start));
            intents
                .push(TrialsIntent::Overlay(source.id.clone(), ticked.cloned().collect()).into());
        }
    }

    fn row_ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        source: &OpenSource,
        trial: &Trial,
        intents: &mut Vec<Intent>,
    ) {
        let title = excerpt(&trial.marker.title(), 40);
        let now = tile.inputs.sources.now;
        let span = trial.span(source.playback().map_or(now, |it| *it.span.end()));
        let is_on_screen = tile.medium == Medium::Screen;
        let buttons = |ui: &mut Ui| {
            if is_on_screen {
                intents.extend(buttons_ui(ui, tile, source, trial, &span));
            }
        };
        widgets::sides(ui, buttons, |ui| {
            ui.shrink_clip_rect(ui.max_rect().expand(2.0));
            if is_on_screen {
                self.tick_ui(ui, trial, &title);
            }
            widgets::column(ui, 62.0, |ui| {
                widgets::cell(ui, RichText::new(&title).strong())
            });
            let length = format::interval(span.end() - span.start());
            let length = match trial.end {
                None if source.is_live() => "running".to_owned(),
                _ if trial.is_stopped => length,
                _ => format!("{length}, not stopped"),
            };
            let parts = [
                units::dated_time(trial.start, now),
                length,
                trial.marker.details_in_words(),
            ];
            let text = parts.join("  ·  ");
            let text = text.trim_end_matches([' ', '·']);
            widgets::spoken_as(widgets::cell(ui, text), format!("{title}: {text}"));
        });
    }

    fn tick_ui(&mut self, ui: &mut Ui, trial: &Trial, title: &str) {
        let mut is_ticked = self.ticked.contains(&trial.start);
        let has_room = is_ticked || self.ticked.len() < MAX_OVERLAID;
        let tick = ui.add_enabled(has_room, Checkbox::without_text(&mut is_ticked));
        if tick.accessible_name(format!("Tick {title}")).changed() {
            self.ticked.retain(|&it| it != trial.start);
            self.ticked.extend(is_ticked.then_some(trial.start));
        }
    }
}

/// Drawn from the right.
fn buttons_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    source: &OpenSource,
    trial: &Trial,
    span: &RangeInclusive<f64>,
) -> Option<Intent> {
    ui.spacing_mut().item_spacing.x = 2.0;
    let title = excerpt(&trial.marker.title(), 40);
    let bag = match trial.end {
        Some(_) if source.is_live() => tile.inputs.trials.bag_of(trial),
        _ => None,
    };
    let open_bag = bag.map(|it| open(it, tile));
    let mut intent = None;
    if let Some(bag) = bag {
        let name = format!("Open {}", format::file_name(bag));
        if widgets::icon_button(ui, icons::FILM_STRIP, &name).clicked() {
            intent = open_bag.clone();
        }
    } else if widgets::icon_button(ui, icons::FLOPPY_DISK, &format!("Save {title} as a bag…"))
        .clicked()
    {
        let name = format!("{}.bag", stem_for(trial));
        let purpose = Purpose::Cut(name, source.id.clone(), span.clone());
        intent = Some(FileIntent::Browse(purpose).into());
    }
    let show = ui
        .small_button("Show")
        .accessible_name(format!("Show {title}"));
    if show
        .on_hover_text("Shows it in the plots, between the cursors")
        .clicked()
    {
        let earliest = earliest_plottable(tile, source);
        intent = Some(match open_bag {
            _ if earliest <= *span.start() => go_to(tile, source, span),
            Some(open) => open,
            None if earliest < *span.end() => go_to(tile, source, span),
            None => Intent::notify(
                Tone::Info,
                format!("{title} is no longer in memory, and has no bag."),
            ),
        });
    }
    intent
}

/// After an overlay, the bag is open already.
fn open(bag: &Path, tile: TileInputs<'_>) -> Intent {
    let location = Location::from(bag);
    match tile
        .inputs
        .sources
        .get(&location.to_string().as_str().into())
    {
        Some(source) => PlotsIntent::Visit(Some(source.id.clone())).into(),
        None => SessionIntent::OpenRecording(location).into(),
    }
}

/// How far back the plots of a source reach, in memory or in its journal.
fn earliest_plottable(tile: TileInputs<'_>, source: &OpenSource) -> f64 {
    if !source.is_live() {
        return f64::NEG_INFINITY;
    }
    let snapshot = &tile.inputs.sources.history;
    let history = snapshot.source(&source.id);
    let held = history.and_then(|it| it.whole_since().or(it.first_at()));
    let journal = snapshot.journal(&source.id);
    let journalled = journal.and_then(|it| Some(it.status.since()? + it.clock_offset));
    held.into_iter()
        .chain(journalled)
        .fold(f64::INFINITY, f64::min)
}

fn go_to(tile: TileInputs<'_>, source: &OpenSource, span: &RangeInclusive<f64>) -> Intent {
    let (timeline, _) = tile.inputs.sources.present(&source.id);
    let length = span.end() - span.start();
    let mut time = tile.plotted.layout.time.clone();
    time.set_seconds(&timeline, length * (1.0 + 2.0 * MARGIN));
    time.freeze(&timeline, span.end() + length * MARGIN);
    time.cursors = Some((timeline, [*span.start(), *span.end()]));
    PlotsIntent::GoTo(time).into()
}
