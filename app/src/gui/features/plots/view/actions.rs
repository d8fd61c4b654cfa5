//! What one click does with a line: in its form, and in a plot's menu.

use eframe::egui::{Frame, Grid, Popup, Response, RichText, SetOpenCommand, Ui};
use mads_core::text::excerpt;

use super::{Pointed, Tile, axes, marks, plot_form};
use crate::gui::features::plots::shortcuts::{Limit, Subject};
use crate::gui::features::plots::{Change, Choice, Goal, PlotsIntent, Target, View};
use crate::gui::intent::Intent;
use crate::gui::kit::{theme, widgets};
use crate::gui::shell::{Dialog, ShellIntent};

/// It is about the line that was nearest to the pointer.
pub fn menu_ui(
    ground: &Response,
    opens: bool,
    tile: Tile<'_>,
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
            let (index, before) = (
                pointed
                    .map_or(0, |it| it.trace)
                    .min(tile.plot.traces.len() - 1),
                intents.len(),
            );
            widgets::cell(
                ui,
                RichText::new(excerpt(
                    &tile.plotted.series_name(&tile.plot.traces[index], None),
                    200,
                ))
                .font(theme::bold(13.5)),
            );
            Grid::new("menu")
                .num_columns(2)
                .min_col_width(48.0)
                .show(ui, |ui| {
                    line_rows(ui, tile, index, pointed.and_then(|it| it.level), intents);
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

/// `level` is the value that was pointed at.
pub fn line_rows(
    ui: &mut Ui,
    tile: Tile<'_>,
    index: usize,
    level: Option<f64>,
    intents: &mut Vec<Intent>,
) {
    if tile.plot.view.is_of_one_message() {
        return;
    }
    let (id, subject) = (
        tile.plot.id,
        Subject {
            inputs: tile.inputs,
            plot: tile.plot,
            trace: &tile.plot.traces[index],
        },
    );
    widgets::form_row(ui, "Add", |ui| {
        for (label, shortcut) in subject.shortcuts() {
            if ui.button(label).clicked() {
                intents.extend(subject.derive(shortcut));
            }
        }
        for (view, label) in View::NAMED.into_iter().filter(|(it, _)| {
            *it != tile.plot.view && matches!(it, View::Time | View::Spectrum | View::Spectrogram)
        }) {
            if ui
                .button(label)
                .accessible_name(format!("Add a plot: {label}"))
                .clicked()
            {
                intents.push(
                    Change::Add(
                        Choice {
                            view,
                            traces: vec![subject.trace.clone()],
                        },
                        Target::New,
                    )
                    .into(),
                );
            }
        }
    });
    widgets::form_row(ui, "Go to", |ui| {
        for (label, goal) in [
            ("Maximum", Goal::Maximum(index)),
            ("Minimum", Goal::Minimum(index)),
        ] {
            intents.extend(
                ui.button(label)
                    .on_hover_text("Of all that is held, or of the whole recording")
                    .clicked()
                    .then(|| PlotsIntent::Find(id, goal).into()),
            );
        }
        if ui.button("A condition…").clicked() {
            intents.push(ShellIntent::Open(Dialog::Condition(id)).into());
        }
    });
    if subject.can_have_alarm() {
        widgets::form_row(ui, "Alarm", |ui| {
            for limit in levels(tile, index, level)
                .into_iter()
                .map(|it| subject.limit_at(it))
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

/// The one that was pointed at and the thresholds, or else one a little above the line.
fn levels(tile: Tile<'_>, index: usize, pointed: Option<f64>) -> Vec<f64> {
    let thresholds = tile
        .plot
        .thresholds
        .iter()
        .copied()
        .filter(|it| tile.plot.view == View::Time && Some(*it) != pointed);
    let mut levels = Vec::from_iter(pointed.into_iter().chain(thresholds).take(4));
    if let Some(figures) = tile
        .scene
        .strands
        .iter()
        .find(|it| it.trace == index)
        .and_then(|it| it.statistics)
        .filter(|_| levels.is_empty())
    {
        let margin = (figures.max - figures.min)
            .max(figures.max.abs() / 10.0)
            .max(1e-9)
            / 2.0;
        levels.extend(axes::rounded(figures.max + margin, margin));
    }
    levels
}

fn here_ui(ui: &mut Ui, tile: Tile<'_>, index: usize, at: f64, intents: &mut Vec<Intent>) {
    let (timeline, source) = (&tile.scene.timeline, tile.plot.traces[index].lead_source());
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
        && !tile.scene.is_simulated
        && ui.button("Note…").clicked()
    {
        intents.push(
            ShellIntent::Open(Dialog::Note(
                source.clone(),
                at - marks::offset(tile, source),
            ))
            .into(),
        );
    }
}
