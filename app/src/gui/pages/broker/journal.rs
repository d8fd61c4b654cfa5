//! The broker's journal: its switch, how far back each topic reaches, and its gaps.

use eframe::egui::{Checkbox, CollapsingHeader, Label, RichText, ScrollArea, Ui};
use mads_core::journal::{Gap, JournalStatus, Reach};
use mads_core::settings::USUAL_JOURNAL_MIB;
use mads_core::text::{self, counted};

use crate::gui::kit::theme::Tone;
use crate::gui::kit::{format, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SettingsIntent};
use crate::units;

const ROW_HEIGHT: f32 = 18.0;
const SHOWN_ROWS: f32 = 6.5;
/// Each title, with its share of the width.
const COLUMNS: [(&str, f32); 4] = [
    ("Topic", 0.34),
    ("Reaches back to", 0.36),
    ("Messages", 0.17),
    ("On disk", 0.13),
];

/// The journal's times are shown on this computer's clock, as the plots show them.
#[derive(Clone, Copy)]
struct Clock {
    now: f64,
    /// How far it is ahead of the broker's.
    offset: f64,
}

pub fn journal_ui(
    ui: &mut Ui,
    broker: &BrokerModel,
    has_edits: bool,
    now: f64,
    intents: &mut Vec<Intent>,
) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().interact_size.y = ROW_HEIGHT;
    let journal = broker.status.journal.as_deref();
    widgets::sides(
        ui,
        |ui| journal.map(|journal| usage_ui(ui, journal)),
        |ui| widgets::heading(ui, "Journal"),
    );
    switch_ui(ui, broker, has_edits, intents);
    let Some(journal) = journal else {
        widgets::hint(
            ui,
            "With a journal, the broker stores every message, so that you can plot last night.",
        );
        return;
    };
    if let Some(reason) = &journal.stopped {
        widgets::statement(ui, Tone::Error, &format!("It has stopped. {reason}"));
    } else if journal.topics.is_empty() {
        widgets::hint(
            ui,
            "It has no messages yet. Each topic appears here as it comes.",
        );
    }
    let clock = Clock {
        now,
        offset: broker.admin().map_or(0.0, |it| it.clock_offset()),
    };
    if !journal.topics.is_empty() {
        topics_ui(ui, journal, clock);
    }
    if !journal.gaps.is_empty() {
        CollapsingHeader::new(counted(journal.gaps.len(), "gap"))
            .id_salt("gaps")
            .show(ui, |ui| gaps_ui(ui, &journal.gaps, clock));
    }
}

fn usage_ui(ui: &mut Ui, journal: &JournalStatus) {
    ui.weak(journal.usage()).on_hover_text(format!(
        "In {}. Once it is full, the largest topics lose their oldest messages.",
        journal.folder
    ));
}

fn switch_ui(ui: &mut Ui, broker: &BrokerModel, has_edits: bool, intents: &mut Vec<Intent>) {
    let status = &broker.status;
    let mib = status.journal.as_ref().map(|it| it.max_bytes >> 20);
    let obstacles = [
        (!broker.rights.edit, "This window may not change it"),
        (has_edits, "Save or revert the settings first"),
        (!status.state.is_up(), "Start the broker first"),
        (!status.runs_as_its_file_says(), "Relaunch the broker first"),
        // Turning it on again would give it the usual size, and so delete messages.
        (
            mib.is_some_and(|it| it > USUAL_JOURNAL_MIB),
            "It has a size of its own: change journal_mib in the settings",
        ),
    ];
    let obstacle = obstacles
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason));
    let mut is_on = mib.is_some();
    ui.horizontal(|ui| {
        let switch = Checkbox::new(&mut is_on, "Keep a journal");
        let switch = ui
            .add_enabled(obstacle.is_none(), switch)
            .on_hover_text(format!(
                "Sets journal_mib to {USUAL_JOURNAL_MIB} or to 0, saves the file and relaunches. \
             Agents stay connected, and turning it off deletes nothing."
            ));
        if let Some(reason) = obstacle {
            widgets::cell(ui, RichText::new(reason).small().weak());
        }
        if switch.changed() {
            intents.push(SettingsIntent::KeepJournal(is_on).into());
        }
    });
}

fn topics_ui(ui: &mut Ui, journal: &JournalStatus, clock: Clock) {
    let room = ui.available_width() - ui.spacing().item_spacing.x * COLUMNS.len() as f32;
    let row_ui = |ui: &mut Ui, cells: [RichText; 4]| {
        ui.horizontal(|ui| {
            for (cell, (_, share)) in cells.into_iter().zip(COLUMNS) {
                ui.scope(|ui| {
                    ui.set_width(room * share);
                    widgets::cell(ui, cell)
                });
            }
        });
    };
    row_ui(
        ui,
        COLUMNS.map(|(title, _)| RichText::new(title).small().weak()),
    );
    rows_ui(ui, "topics", journal.topics.len(), |ui, index| {
        row_ui(ui, cells_of(&journal.topics[index], clock));
    });
    if journal.unlisted_topics > 0 {
        let count = counted(journal.unlisted_topics, "smaller topic");
        widgets::hint(ui, format!("It also has {count}."));
    }
}

fn cells_of(reach: &Reach, clock: Clock) -> [RichText; 4] {
    let since = reach.since + clock.offset;
    let start = units::dated_time(since, clock.now);
    let length = units::duration((clock.now - since).max(0.0));
    [
        RichText::new(text::printable(&reach.topic.label())).monospace(),
        format!("{start}  ·  {length}").into(),
        text::count(reach.messages).into(),
        units::bytes(reach.bytes as f64).into(),
    ]
}

/// The latest first.
fn gaps_ui(ui: &mut Ui, gaps: &[Gap], clock: Clock) {
    rows_ui(ui, "gaps", gaps.len(), |ui, index| {
        let gap = &gaps[gaps.len() - 1 - index];
        let start = units::dated_time(gap.since + clock.offset, clock.now);
        let length = format::interval(gap.until - gap.since);
        ui.horizontal(|ui| {
            ui.add(Label::new(format!("{start}, for {length}: {}", gap.cause)).truncate());
        });
    });
}

fn rows_ui(ui: &mut Ui, id: &str, count: usize, mut row_ui: impl FnMut(&mut Ui, usize)) {
    let height = SHOWN_ROWS * (ROW_HEIGHT + ui.spacing().item_spacing.y);
    ScrollArea::vertical()
        .id_salt(id)
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true])
        .show_rows(ui, ROW_HEIGHT, count, |ui, rows| {
            for index in rows {
                row_ui(ui, index);
            }
        });
}
