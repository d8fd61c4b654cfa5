//! What one click does with a line: in its form, and in a plot's menu.

use std::sync::Arc;

use eframe::egui::{Frame, Grid, Id, Popup, Response, RichText, SetOpenCommand, Ui};
use mads_core::pose::Format;
use mads_core::text::excerpt;

use super::plot_form;
use super::shortcuts::{Limit, Subject};
use crate::gui::kit::{theme, widgets};
use crate::gui::model::intent::{Dialog, Goal, Intent, PlotsIntent, ShellIntent};
use crate::gui::model::layout::{Change, Plot, Target, Trace, ViewKind};
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::gestures::Pointed;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::tiles::view_kinds;

/// It is about the line that was nearest to the pointer.
pub fn line_menu_ui(
    ground: &Response,
    opens: bool,
    tile: TileInputs<'_>,
    pointed: Option<Pointed>,
    intents: &mut Vec<Intent>,
) {
    let frame = Frame::popup(&ground.ctx.global_style()).inner_margin(12);
    Popup::context_menu(ground)
        .open_memory(opens.then_some(SetOpenCommand::Bool(true)))
        .frame(frame)
        .show(|ui| {
            ui.reset_style();
            ui.set_width(390.0);
            let before = intents.len();
            let lines = &tile.scene.lines;
            let Some(line) = pointed.and_then(|it| lines.get(it.line)).or(lines.first()) else {
                ui.horizontal(|ui| plot_form::commands_ui(ui, tile, intents));
                return;
            };
            let index = line.trace;
            widgets::cell(
                ui,
                RichText::new(excerpt(&title(ui, tile, line), 200)).font(theme::bold(13.5)),
            );
            Grid::new("menu")
                .num_columns(2)
                .min_col_width(48.0)
                .show(ui, |ui| {
                    sender_row(ui, tile, line);
                    line_rows(ui, tile, line, pointed.and_then(|it| it.level), intents);
                    if let Some(pointed) = pointed {
                        widgets::form_row(ui, "Here", |ui| {
                            here_ui(ui, tile, index, pointed.time, intents)
                        });
                    }
                    widgets::form_row(ui, "Plot", |ui| plot_form::commands_ui(ui, tile, intents));
                });
            if intents.len() > before {
                ui.close();
            }
        });
}

/// The one sender that a line's form and menu are about, unless they are about its whole trace.
pub fn meant_sender<'a>(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'a>) -> Option<&'a str> {
    let is_for_all: bool = ui
        .data(|data| data.get_temp(scope_id(tile, line)))
        .unwrap_or(false);
    let trace = &tile.plot.traces[line.trace];
    (!is_for_all && tile.plotted.conditions_of(trace, line.sender).is_some()).then_some(line.sender)
}

pub fn title(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>) -> String {
    let trace = &tile.plot.traces[line.trace];
    tile.plotted
        .series_name(trace, meant_sender(ui, tile, line))
}

/// Where a trace has several senders, chooses between this one and all.
pub fn sender_row(ui: &mut Ui, tile: TileInputs<'_>, line: &PlotLine<'_>) {
    let trace = &tile.plot.traces[line.trace];
    if tile.plotted.lines(trace).count() < 2 {
        return;
    }
    let one = format!("Only {}", excerpt(line.sender, 24));
    let mut options = vec![(false, one.as_str()), (true, "All senders")];
    if tile.plotted.conditions_of(trace, line.sender).is_none() {
        options.remove(0);
    }
    let was_for_all = meant_sender(ui, tile, line).is_none();
    let mut is_for_all = was_for_all;
    widgets::form_row(ui, "For", |ui| {
        widgets::choice(ui, &mut is_for_all, &options)
    });
    if is_for_all != was_for_all {
        ui.data_mut(|data| data.insert_temp(scope_id(tile, line), is_for_all));
    }
}

fn scope_id(tile: TileInputs<'_>, line: &PlotLine<'_>) -> Id {
    Id::unique(("is for all senders", tile.plot.id, line.trace))
}

/// `level` is the value that was pointed at.
pub fn line_rows(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    line: &PlotLine<'_>,
    level: Option<f64>,
    intents: &mut Vec<Intent>,
) {
    if tile.plot.features.is_of_one_message {
        return;
    }
    let id = tile.plot.id;
    let subject = Subject {
        inputs: tile.inputs,
        plot: tile.plot,
        trace: &tile.plot.traces[line.trace],
        sender: meant_sender(ui, tile, line),
    };
    if let Some(format) = &subject.trace.pose {
        if *format != Format::Skeleton {
            widgets::form_row(ui, "Add", |ui| pose_plots_ui(ui, subject, format, intents));
        }
        return;
    }
    let is_text = tile.plotted.is_text(subject.trace);
    if !is_text {
        add_row(ui, tile, subject, intents);
    }
    widgets::form_row(ui, "Go to", |ui| {
        let sender = subject.sender.map(Arc::from);
        let extremes = [
            ("Maximum", Goal::Maximum(line.trace, sender.clone())),
            ("Minimum", Goal::Minimum(line.trace, sender)),
        ];
        for (label, goal) in extremes {
            let help = "Of all that is held, or of the whole recording";
            if !is_text && ui.button(label).on_hover_text(help).clicked() {
                intents.push(PlotsIntent::Find(id, goal).into());
            }
        }
        if ui.button("A condition…").clicked() {
            intents.push(ShellIntent::Open(Dialog::Condition(id)).into());
        }
    });
    if subject.can_have_alarm() {
        widgets::form_row(ui, "Alarm", |ui| {
            for limit in limits(tile, subject, line, level)
                .into_iter()
                .chain([Limit::Silence])
            {
                let label = match limit {
                    Limit::Above(level) => format!("Above {level}"),
                    Limit::Below(level) => format!("Below {level}"),
                    Limit::Silence => "When silent".to_owned(),
                };
                if ui.button(label).clicked() {
                    intents.extend(subject.alarm(limit));
                }
            }
        });
    }
}

fn pose_plots_ui(ui: &mut Ui, subject: Subject<'_>, format: &Format, intents: &mut Vec<Intent>) {
    if format.is_frame() && ui.button("Roll, pitch and yaw").clicked() {
        let trace = subject.alone(intents);
        intents.push(PlotsIntent::PlotAngles(Box::new(trace)).into());
    }
    if !format.position_places().is_empty() && ui.button("Position over time").clicked() {
        let choice = subject.alone(intents).into();
        intents.push(Change::Add(choice, Target::New).into());
    }
}

/// New lines and plots that are made from this one.
fn add_row(ui: &mut Ui, tile: TileInputs<'_>, subject: Subject<'_>, intents: &mut Vec<Intent>) {
    let mut views = view_kinds();
    let has_several = tile.scene.lines.len() > 1 || neighbour(tile).is_some();
    views.retain(|it| {
        let features = it.features;
        it.view != subject.plot.view
            && (features.is_offered_for_lines || (features.compares_lines && has_several))
    });
    widgets::form_row(ui, "Add", |ui| {
        for (label, shortcut) in subject.shortcuts() {
            if ui.button(label).clicked() {
                intents.extend(subject.derive(shortcut));
            }
        }
        for kind in &views {
            let button = ui.button(kind.label);
            if button
                .accessible_name(format!("Add a plot: {}", kind.label))
                .clicked()
            {
                let plot = new_plot(tile, subject, kind, intents);
                intents.push(Change::Append(Box::new(plot)).into());
            }
        }
    });
}

/// Of that line or, if it compares, of all that are beside it.
fn new_plot(
    tile: TileInputs<'_>,
    subject: Subject<'_>,
    kind: &ViewKind,
    intents: &mut Vec<Intent>,
) -> Plot {
    let mut plot = Plot {
        view: kind.view.clone(),
        ..Plot::default()
    };
    if kind.features.compares_lines {
        plot.traces.clone_from(&tile.plot.traces);
        if tile.scene.lines.len() == 1 {
            plot.traces.extend(neighbour(tile).cloned());
        }
        plot.traces.retain(|it| !tile.plotted.is_text(it));
        return plot;
    }
    let trace = subject.alone(intents);
    if kind.features.has_trigger {
        plot.trigger = tile.plotted.layout.trigger_on(&trace);
    }
    plot.traces.push(trace);
    plot
}

/// What a plot's only line is compared with: the nearest other one, below it if there is one.
fn neighbour(tile: TileInputs<'_>) -> Option<&Trace> {
    let plotted = tile.plotted;
    let plots = &plotted.layout.plots;
    let (above, below) = plots.split_at(plots.iter().position(|it| it.id == tile.plot.id)?);
    let nearest_first = below.iter().chain(above.iter().rev());
    let own = tile.plot.traces.first()?;
    nearest_first
        .filter(|it| it.features.draws_lines && plotted.timeline_of(it).0 == tile.scene.timeline)
        .flat_map(|it| &it.traces)
        .find(|it| !it.is_same(own) && !plotted.is_text(it))
}

/// At the level that was pointed at and the thresholds, or else a little above the line. None of
/// them holds already.
fn limits(
    tile: TileInputs<'_>,
    subject: Subject<'_>,
    line: &PlotLine<'_>,
    pointed: Option<f64>,
) -> Vec<Limit> {
    if tile.plotted.is_text(subject.trace) {
        return Vec::new();
    }
    let thresholds = tile
        .plot
        .thresholds
        .iter()
        .copied()
        .filter(|it| tile.plot.features.draws_lines && Some(*it) != pointed);
    let levels = pointed.into_iter().chain(thresholds);
    let mut limits = Vec::from_iter(levels.filter_map(|it| subject.limit_at(it)).take(4));
    let in_view = line.statistics.map(|it| [it.min, it.max]);
    let ranges = in_view.into_iter().chain(subject.recent_range());
    if limits.is_empty()
        && let Some([low, high]) = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    {
        let margin = (high - low).max(high.abs() / 10.0).max(1e-9) / 2.0;
        limits.extend(axes::rounded(high + margin, margin).map(Limit::Above));
    }
    limits
}

fn here_ui(ui: &mut Ui, tile: TileInputs<'_>, index: usize, at: f64, intents: &mut Vec<Intent>) {
    let timeline = &tile.scene.timeline;
    let source = tile.plot.traces[index].lead_source();
    for (cursor, label) in ["Cursor A", "Cursor B"].into_iter().enumerate() {
        if ui.button(label).clicked() {
            let mut time = tile.plotted.layout.time.clone();
            let mut cursors = time.cursors_on(timeline).unwrap_or([at; 2]);
            cursors[cursor] = at;
            time.freeze(timeline, *tile.scene.span.end());
            time.cursors = Some((timeline.clone(), cursors));
            intents.push(Change::Time(time).into());
        }
    }
    if tile.plotted.sources.takes_notes(source)
        && !tile.scene.is_simulated()
        && ui.button("Note…").clicked()
    {
        intents.push(
            ShellIntent::Open(Dialog::Note(
                source.clone(),
                at - tile.arrival_shift(source),
            ))
            .into(),
        );
    }
}
