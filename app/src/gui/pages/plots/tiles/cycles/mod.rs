//! Each cycle's figures, as a trend and a table that lead to the odd one.

mod listing;
mod table;
mod trend;

use std::sync::Arc;

use eframe::egui::{ComboBox, Label, Rect, Ui, UiBuilder};
use listing::{Choices, Column, Groups, Listing, Subject};
use mads_core::signal::cycles::{Cycle, Cycles, Figure};
use mads_core::text::{count, counted, excerpt};

use super::tile::{Height, Tile};
use super::view_state::ViewState;
use super::{rows, triggering};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Medium, PlotsIntent};
use crate::gui::model::layout::{
    Extent, Features, Figures, Material, Plot, Timeline, View, ViewKind,
};
use crate::gui::model::plots::Analysis;
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

const VIEW: View = View::named("cycles");

const OPTION: &str = "cycles";

const MOST_CYCLES: usize = 100_000;

/// From this width on, the trend is beside the table.
const WIDE: f32 = 600.0;

/// Of the buttons and the summary, and of the trend or the table.
const HEADER_HEIGHT: f32 = 64.0;
const LEAST_PART_HEIGHT: f32 = 110.0;

const GAP: f32 = 8.0;

/// A jump shows this many cycles on each side.
const NEIGHBOURS: f64 = 2.0;

#[derive(Default)]
pub struct CyclesTile {
    choices: ViewState<Choices>,
    /// It stays under the pointer, so that new cycles do not move the rows.
    shown: Option<Arc<Analysis>>,
    listing: Option<Listing>,
    /// The table is to bring this row into view.
    wanted_row: Option<usize>,
}

impl Tile for CyclesTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Cycles",
            features: Features {
                extent: Extent::All,
                has_trigger: true,
                takes_overlays: true,
                is_offered_for_lines: true,
                ..Features::of_series()
            },
            analyse: Some(find),
        }
    }

    fn height(&self, _: &Plot, width: f32) -> Height {
        let rows = if width >= WIDE { 1.0 } else { 2.0 };
        Height::AtLeast(HEADER_HEIGHT + rows * LEAST_PART_HEIGHT)
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let analysis = self.analysis(ui, tile);
        let lines = tile.figures::<Groups>().map(|(_, lines)| lines);
        let subjects = match analysis.as_ref().zip(lines) {
            Some((analysis, lines)) => Subject::all_of(tile, analysis, &lines),
            None => Vec::new(),
        };
        let mut choices = self.choices.get(tile, OPTION);
        let Some(subject) = subjects.get(choices.line).or(subjects.first()) else {
            return widgets::empty(ui, "", triggering::absence(tile));
        };
        if subject.cycles().is_empty() {
            let crossing = triggering::crossing(tile, &subject.group.trigger);
            let sentence = format!(
                "No whole cycle yet. One begins where {} {crossing}. The … button has that level.",
                excerpt(&subject.source.name, 60)
            );
            ui.horizontal(|ui| line_choice_ui(ui, &subjects, &mut choices));
            widgets::empty(ui, "", &sentence);
            return intents.extend(self.choices.set(tile, OPTION, choices));
        }
        self.listing.take_if(|it| !it.is_of(subject, choices));
        let listing = self
            .listing
            .get_or_insert_with(|| Listing::of(subject, choices));
        let before = choices;
        let mut picked = None;
        if tile.medium == Medium::Screen {
            picked = controls_ui(ui, &subjects, subject, listing, &mut choices);
        }
        let total = |it: &Analysis| {
            let groups = it.figures::<Groups>().into_iter().flatten();
            groups.map(|it| it.found.list.len()).sum::<usize>()
        };
        let has_more = analysis.as_deref().map(total) < tile.analysis().map(|it| total(it));
        let text = summary(tile, &subjects, subject, listing, has_more);
        ui.add(Label::new(text).wrap());

        let cursors = tile.plotted.layout.time.cursors_on(&tile.scene.timeline);
        let selected = cursors.and_then(|[a, _]| listing.cycle_at(a));
        let [trend_area, table_area] = areas(ui.available_rect_before_wrap());
        let mut trend_ui = ui.new_child(UiBuilder::new().max_rect(trend_area).id_salt("trend"));
        let mut table_ui = ui.new_child(UiBuilder::new().max_rect(table_area).id_salt("table"));
        let pointed = trend::trend_ui(&mut trend_ui, tile, subject, listing, selected);
        let table = table::Table {
            subject,
            subjects: &subjects,
            listing,
            selected,
            wanted_row: self.wanted_row.take(),
            is_simulated: tile.scene.is_simulated(),
        };
        let clicked = table.ui(&mut table_ui, &mut choices);
        if picked.is_some() || choices.sort != before.sort {
            self.wanted_row = Some(0);
        } else if let Some(index) = pointed {
            self.wanted_row = listing.order.iter().position(|it| *it == index);
        }
        if let Some(index) = picked.or(pointed).or(clicked) {
            intents.push(go_to(tile, &subject.cycles()[index]));
        }
        intents.extend(self.choices.set(tile, OPTION, choices));
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        triggering::trigger_rows(ui, plot);
        rows::axis_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}

impl CyclesTile {
    fn analysis(&mut self, ui: &Ui, tile: TileInputs<'_>) -> Option<Arc<Analysis>> {
        let latest = tile.analysis();
        let both = self.shown.as_ref().zip(latest);
        let is_held = tile.scene.timeline == Timeline::Live
            && self.listing.is_some()
            && ui.rect_contains_pointer(ui.available_rect_before_wrap())
            && both.is_some_and(|(shown, latest)| shown.is_complete() && shown.leads_to(latest));
        if !is_held && !both.is_some_and(|(shown, latest)| Arc::ptr_eq(shown, latest)) {
            self.shown = latest.cloned();
            self.listing = None;
        }
        self.shown.clone()
    }
}

fn find(material: &Material<'_>) -> Figures {
    let groups: Groups = triggering::groups(material, |trigger, source, channels| {
        Cycles::find(
            trigger,
            source.channel(),
            channels,
            MOST_CYCLES,
            material.cancel,
        )
    });
    Box::new(groups)
}

/// Those of the trend and of the table.
fn areas(room: Rect) -> [Rect; 2] {
    if room.width() >= WIDE {
        let (trend, table) = room.split_left_right_at_fraction(0.4);
        [trend, table.with_min_x(table.left() + GAP)]
    } else {
        let (trend, table) = room.split_top_bottom_at_fraction(0.42);
        [trend, table]
    }
}

/// Gives the oddest cycle's index if the user wants to go there.
fn controls_ui(
    ui: &mut Ui,
    subjects: &[Subject<'_>],
    subject: &Subject<'_>,
    listing: &Listing,
    choices: &mut Choices,
) -> Option<usize> {
    let mut picked = None;
    ui.horizontal(|ui| {
        let oddest = listing
            .oddest
            .and_then(|it| Some((it, subject.cycles()[it].oddness?)));
        let button = widgets::button_if(ui, oddest.is_some(), "", "Go to the oddest")
            .on_disabled_hover_text("That takes three cycles with no gap");
        if button.clicked()
            && let Some((index, oddness)) = oddest
        {
            picked = Some(index);
            choices.sort_by(Column::Oddness);
            choices.trend = oddness.figure;
            if oddness.figure != Figure::Duration {
                choices.line = subject.sibling(oddness.channel);
            }
        }
        if widgets::icon_button(ui, icons::COPY, "Copy the table of cycles").clicked() {
            ui.ctx().copy_text(listing.as_text(subject));
        }
        let figures = ComboBox::from_id_salt("figure")
            .width(80.0)
            .selected_text(choices.trend.name());
        let figures = figures.show_ui(ui, |ui| {
            for figure in Figure::ALL {
                if widgets::option(ui, figure == choices.trend, figure.name()) {
                    choices.trend = figure;
                }
            }
        });
        figures.response.accessible_name("Figure of the trend");
        line_choice_ui(ui, subjects, choices);
    });
    picked
}

fn line_choice_ui(ui: &mut Ui, subjects: &[Subject<'_>], choices: &mut Choices) {
    let [first, _, ..] = subjects else {
        return;
    };
    let lines = ComboBox::from_id_salt("line")
        .truncate()
        .width(ui.available_width().min(240.0))
        .selected_text(subjects.get(choices.line).unwrap_or(first).name());
    let lines = lines.show_ui(ui, |ui| {
        for (index, subject) in subjects.iter().enumerate() {
            if widgets::option(ui, index == choices.line, subject.name()) {
                choices.line = index;
            }
        }
    });
    lines.response.accessible_name("Line of the table");
}

fn summary(
    tile: TileInputs<'_>,
    subjects: &[Subject<'_>],
    subject: &Subject<'_>,
    listing: &Listing,
    has_more: bool,
) -> String {
    let found = &subject.group.found;
    let mut text = counted(found.list.len(), "cycle");
    if tile.analysis().is_some_and(|it| !it.is_complete()) {
        text += " so far";
    } else if found.left_out > 0 || subject.source.cut_at.is_some() {
        text = format!("The latest {text}");
    }
    if has_more {
        text += ", and more when the pointer leaves";
    }
    if listing.gaps > 0 {
        text += &format!(", {} with a gap", count(listing.gaps as u64));
    }
    if let Some(index) = listing.oddest {
        let cycle = &found.list[index];
        if cycle.oddness.is_some_and(|it| it.stands_out()) {
            let reason = subject.oddity(subjects, cycle).unwrap_or_default();
            text += &format!(". No. {} stands out: {reason}", subject.number(index));
        } else {
            text += ". None stands out by its figures";
        }
    }
    let crossing = triggering::crossing(tile, &subject.group.trigger);
    format!(
        "{text}. Each begins where {} {crossing}.",
        subject.source.name
    )
}

/// Puts the cursors at its ends, with its neighbours in view.
fn go_to(tile: TileInputs<'_>, cycle: &Cycle) -> Intent {
    let timeline = &tile.scene.timeline;
    let mut time = tile.plotted.layout.time.clone();
    let margin = NEIGHBOURS * cycle.duration();
    time.set_seconds(timeline, cycle.duration() + 2.0 * margin);
    time.freeze(timeline, cycle.end + margin);
    time.cursors = Some((timeline.clone(), [cycle.start, cycle.end]));
    PlotsIntent::GoTo(time).into()
}
