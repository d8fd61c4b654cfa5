//! What the views of cycles share: which lines go by which trigger, and its form.

use eframe::egui::Ui;
use mads_core::series::ALL_TIME;
use mads_core::signal::Channel;
use mads_core::signal::cycles::{Trigger, is_measured_in};
use mads_core::text::excerpt;

use crate::gui::kit::{format, widgets};
use crate::gui::model::layout::{Material, Plot, Samples};
use crate::gui::pages::plots::scene::TileInputs;

/// The lines that go by one sender's trigger, in one run.
pub struct Group<T> {
    /// The index of the trigger's line, among those of the analysis.
    pub source: usize,
    /// The index of each channel's line.
    pub members: Vec<usize>,
    pub trigger: Trigger,
    pub found: T,
}

/// One for each sender and run of the plot's first trace. `find` gets that line, and its channels.
pub fn groups<T>(
    material: &Material<'_>,
    find: impl Fn(&Trigger, &Samples<'_>, &[Channel<'_>]) -> T,
) -> Vec<Group<T>> {
    let all = &material.samples;
    let Some(first) = all.first().filter(|it| it.trace == 0) else {
        return Vec::new();
    };
    let is_source = |it: &Samples<'_>| it.trace == 0 || it.is_another_run_of(first);
    let senders_of = |line: &Samples<'_>| {
        let own = all.iter().filter(|it| it.trace == line.trace);
        Vec::from_iter(own.map(|it| it.sender))
    };
    let goes_by = |line: &Samples<'_>, source: &Samples<'_>| {
        let mut sources = all.iter().filter(|it| is_source(it));
        let has_own_run = sources.any(|it| it.source() == line.source());
        let [senders, triggering] = [senders_of(line), senders_of(source)];
        (line.source() == source.source() || !has_own_run)
            && is_measured_in(source.sender, line.sender, &senders, &triggering)
            && line.line.statistics(ALL_TIME).is_some()
    };
    let mut groups = Vec::new();
    for (index, source) in all.iter().enumerate().filter(|(_, it)| is_source(it)) {
        let Some(trigger) = material.trigger.for_signal(source.channel()) else {
            continue;
        };
        let members = Vec::from_iter((0..all.len()).filter(|&it| goes_by(&all[it], source)));
        let channels = Vec::from_iter(members.iter().map(|&it| all[it].channel()));
        groups.push(Group {
            source: index,
            found: find(&trigger, source, &channels),
            members,
            trigger,
        });
    }
    groups
}

/// Why a plot has no group.
pub fn absence(tile: TileInputs<'_>) -> &'static str {
    match tile.plot.traces.first() {
        Some(first) if tile.plotted.is_text(first) => {
            "A trigger needs numbers. For a state, plot a formula such as `state == \"cut\"`."
        }
        _ => "Waiting for values.",
    }
}

/// Such as `rises past 20 N`.
pub fn crossing(tile: TileInputs<'_>, trigger: &Trigger) -> String {
    let verb = if tile.plot.trigger.is_falling {
        "falls"
    } else {
        "rises"
    };
    let level = trigger.condition.level().unwrap_or_default();
    let unit = tile.plot.traces.first().map(|it| &*it.calibration.unit);
    format!(
        "{verb} past {}",
        format::quantity(level, unit.unwrap_or(""))
    )
}

pub fn trigger_rows(ui: &mut Ui, plot: &mut Plot) {
    let trigger = &mut plot.trigger;
    widgets::form_row(ui, "Level", |ui| {
        number_ui(ui, "Trigger level", "half way", &mut trigger.level, true);
        let edges = [(false, "Rising"), (true, "Falling")];
        widgets::choice(ui, &mut trigger.is_falling, &edges);
    });
    widgets::form_row(ui, "Hysteresis", |ui| {
        number_ui(
            ui,
            "Hysteresis",
            "by the noise",
            &mut trigger.hysteresis,
            false,
        );
        ui.weak("back past the level, before the next cycle");
    });
    widgets::form_row(ui, "Holdoff", |ui| {
        let mut seconds = Some(trigger.holdoff).filter(|it| *it > 0.0);
        number_ui(ui, "Holdoff", "none", &mut seconds, false);
        trigger.holdoff = seconds.unwrap_or(0.0);
        ui.weak("seconds in which no other cycle begins");
    });
    super::rows::first_line_row(ui, plot, "Trigger on");
}

fn number_ui(ui: &mut Ui, name: &str, hint: &str, value: &mut Option<f64>, is_signed: bool) {
    let shown = value.map(|it| it.to_string()).unwrap_or_default();
    let parse = |text: &str| match widgets::number(text)? {
        Some(number) if number < 0.0 && !is_signed => {
            Err(format!("{} is below 0", excerpt(text, 20)))
        }
        number => Ok(number),
    };
    if let Some(typed) = widgets::typed_value(ui, name, &shown, hint, 84.0, parse) {
        *value = typed;
    }
}
