//! The form of one trace: its field, its time, and what is done to its values.

use eframe::egui::{Button, Grid, Id, Popup, Response, RichText, Ui};
use mads_core::series::Calibration;
use mads_core::signal::{Body, Definition, Edit, Rgb, Signals};
use mads_core::text::excerpt;

use super::field_rows::field_rows;
use super::line_menu;
use super::pose_rows::pose_rows;
use crate::gui::kit::theme::{SERIES_COLOURS, palette, stored_colour};
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::{
    Dialog, Intent, MessageIntent, Selected, ShellIntent, SignalsIntent,
};
use crate::gui::model::layout::{Change, Style, Target, Trace};
use crate::gui::model::plots::component_of;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};

const WIDTH: f32 = 430.0;

pub fn line_form_ui(
    button: &Response,
    tile: TileInputs<'_>,
    line: &PlotLine<'_>,
    intents: &mut Vec<Intent>,
) {
    let shown = &tile.plot.traces[line.trace];
    if button.clicked() && !shown.is_formula() {
        // The form offers the clocks of the message on show.
        intents.push(
            MessageIntent::Select(Selected::new(shown.lead_source(), &shown.field.topic)).into(),
        );
    }
    // The legend is laid out anew as the form changes the trace, and the form must outlast that.
    let lines = tile.scene.lines.iter().filter(|it| it.trace == line.trace);
    let id = form_id(tile, line.trace);
    if button.clicked() {
        button
            .ctx
            .data_mut(|data| data.insert_temp(id, line.sender.to_owned()));
    }
    let clicked: Option<String> = button.ctx.data(|data| data.get_temp(id));
    let owner = lines.min_by_key(|it| Some(it.sender) != clicked.as_deref());
    if !owner.is_some_and(|it| std::ptr::eq(it, line)) {
        return;
    }
    widgets::form_popup(button).id(id).show(|ui| {
        ui.reset_style();
        ui.set_width(WIDTH);
        // A change to one sender's line makes that a trace of its own.
        let sender = line_menu::meant_sender(ui, tile, line);
        let own_trace = sender.and_then(|it| tile.plotted.line_of(shown, it));
        let original = own_trace.as_ref().unwrap_or(shown);
        let mut trace = original.clone();
        let title = line_menu::title(ui, tile, line);
        let removal = if tile.plotted.lines(shown).count() > 1 {
            "Remove all"
        } else {
            "Remove"
        };
        let (is_removed, _) = widgets::sides(
            ui,
            |ui| widgets::button(ui, icons::TRASH, removal).clicked(),
            |ui| {
                widgets::cell(
                    ui,
                    RichText::new(excerpt(&title, 200)).font(theme::bold(13.5)),
                )
            },
        );
        Grid::new("trace")
            .num_columns(2)
            .min_col_width(56.0)
            .show(ui, |ui| {
                if !shown.is_formula() {
                    line_menu::sender_row(ui, tile, line);
                }
                let is_pose = shown.pose.is_some();
                widgets::form_row(ui, if is_pose { "Colour" } else { "Name" }, |ui| {
                    if !is_pose {
                        name_ui(ui, tile, &mut trace, intents);
                    }
                    match component_of(shown, line.sender) {
                        Some(component) => component_colour_ui(ui, tile, component, intents),
                        None => trace_colour_ui(ui, tile, &mut trace, intents),
                    }
                });
                let is_text = tile.plotted.is_text(shown);
                if !is_text {
                    value_row(ui, &mut trace.calibration);
                }
                if let Some(format) = &mut trace.pose {
                    pose_rows(ui, format);
                } else if !is_text && !tile.plot.features.is_of_one_message {
                    widgets::form_row(ui, "Draw", |ui| draw_ui(ui, line, &mut trace.style));
                }
                // The rows above are of a formula's signal, which has all of its senders.
                if shown.is_formula() {
                    line_menu::sender_row(ui, tile, line);
                }
                let before = intents.len();
                line_menu::line_rows(ui, tile, line, None, intents);
                match definition_of(tile, shown).map(|it| &it.body) {
                    Some(Body::Formula(text)) => widgets::form_row(ui, "Formula", |ui| {
                        if ui
                            .link(excerpt(text, 50))
                            .accessible_name("Edit the formula")
                            .clicked()
                        {
                            intents
                                .push(ShellIntent::Open(Dialog::Signal(shown.name.clone())).into());
                        }
                    }),
                    _ => field_rows(ui, tile, &mut trace),
                }
                if intents.len() > before {
                    ui.close();
                }
            });
        if is_removed {
            ui.close();
            intents.push(tile.edit(|plot| drop(plot.traces.remove(line.trace))));
        } else if trace != *original && own_trace.is_some() {
            Popup::open_id(ui.ctx(), form_id(tile, tile.plot.traces.len()));
            intents.push(Change::Add(trace.into(), Target::Plot(tile.plot.id)).into());
        } else if trace != *original {
            intents.extend(redefinition(tile, shown, &trace));
            intents.push(tile.edit(|plot| plot.traces[line.trace] = trace));
        }
    });
}

fn form_id(tile: TileInputs<'_>, trace: usize) -> Id {
    Id::unique((tile.plot.id, trace))
}

fn definition_of<'a>(tile: TileInputs<'a>, trace: &Trace) -> Option<&'a Definition> {
    tile.inputs.signals.signals.get(trace.name.as_ref()?)
}

/// A change to a named line is a change to its signal, and so holds in every plot.
fn redefinition(tile: TileInputs<'_>, old: &Trace, new: &Trace) -> Option<Intent> {
    let known = definition_of(tile, old)?;
    let changed = match &known.body {
        Body::Field(_, source) => Definition {
            color: known.color,
            ..new.definition(source.clone())
        },
        Body::Formula(_) => Definition {
            calibration: recalibrated(&known.calibration, &old.calibration, &new.calibration),
            ..known.clone()
        },
    };
    if changed == *known {
        return None;
    }
    Some(define(old.name.as_ref()?, changed))
}

/// A formula's `own` calibration once that of its trace goes from `old` to `new`. They differ for a
/// formula that is only another signal, whose calibration comes first.
fn recalibrated(own: &Calibration, old: &Calibration, new: &Calibration) -> Calibration {
    let factor = if new.scale == old.scale || old.scale == 0.0 {
        1.0
    } else {
        new.scale / old.scale
    };
    let inner_offset = old.offset - own.offset;
    let keeps_unit = new.unit == old.unit && factor == 1.0;
    Calibration {
        scale: if old.scale == 0.0 {
            new.scale
        } else {
            own.scale * factor
        },
        offset: new.offset - inner_offset * factor,
        unit: if keeps_unit { &own.unit } else { &new.unit }.clone(),
    }
}

fn name_ui(ui: &mut Ui, tile: TileInputs<'_>, trace: &mut Trace, intents: &mut Vec<Intent>) {
    let signals = tile.inputs.signals;
    let free = |text: &str| match text.trim() {
        taken if signals.signals.contains_key(taken) => {
            Err("another signal has that name".to_owned())
        }
        name => Signals::check_name(name).map(|()| name.to_owned()),
    };
    match (
        widgets::typed_value(
            ui,
            "Name of the line",
            trace.name.as_deref().unwrap_or(""),
            "none",
            140.0,
            free,
        ),
        &trace.name,
    ) {
        (Some(new), Some(old)) => intents.push(SignalsIntent::Rename(old.clone(), new).into()),
        (Some(new), None) => {
            intents.push(define(
                &new,
                trace.definition(tile.plotted.source_to_name(trace)),
            ));
            trace.name = Some(new);
        }
        (None, _) => {}
    }
}

fn component_colour_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    component: &str,
    intents: &mut Vec<Intent>,
) {
    let current = tile.plotted.layout.components.get(component).copied();
    if let Some(colour) = colour_ui(ui, current) {
        intents.push(Change::RecolourComponent(component.to_owned(), colour).into());
    }
}

fn trace_colour_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    trace: &mut Trace,
    intents: &mut Vec<Intent>,
) {
    let Some(colour) = colour_ui(ui, trace.style.color) else {
        return;
    };
    if let Some((name, known)) = trace.name.as_ref().zip(definition_of(tile, trace)) {
        let coloured = Definition {
            color: Some(colour),
            ..known.clone()
        };
        intents.push(define(name, coloured));
    }
    intents.push(Change::Recolour(Box::new(trace.clone()), colour).into());
    trace.style.color = Some(colour);
}

fn define(name: &str, definition: Definition) -> Intent {
    SignalsIntent::Edit(vec![Edit::Signal(name.to_owned(), Some(definition))]).into()
}

fn colour_ui(ui: &mut Ui, current: Option<Rgb>) -> Option<Rgb> {
    let colours = palette(ui.visuals());
    let mut chosen = None;
    for (number, colour) in (1..).zip((0..SERIES_COLOURS).map(stored_colour)) {
        let outline = if current == Some(colour) {
            (2.0, colours.text)
        } else {
            (0.0, colours.line)
        };
        let swatch = Button::new("")
            .fill(colours.shown(colour))
            .stroke(outline)
            .min_size([18.0; 2].into())
            .small();
        chosen = chosen.or(ui
            .add(swatch)
            .accessible_name(format!("Colour {number}"))
            .clicked()
            .then_some(colour));
    }
    let shown = current.map(String::from).unwrap_or_default();
    chosen.or(widgets::typed_value(
        ui,
        "Colour",
        &shown,
        "#rrggbb",
        70.0,
        |text| Rgb::try_from(text.trim().to_owned()),
    ))
}

fn draw_ui(ui: &mut Ui, line: &PlotLine<'_>, style: &mut Style) {
    let mut is_stepped = line.is_stepped;
    if ui.checkbox(&mut is_stepped, "As steps").changed() {
        style.is_stepped = is_stepped;
        style.may_be_switch = false;
    }
    ui.checkbox(&mut style.is_on_right_axis, "On the right axis");
}

fn value_row(ui: &mut Ui, calibration: &mut Calibration) {
    widgets::form_row(ui, "Value", |ui| {
        for (sign, name, number) in [
            ("×", "Scale", &mut calibration.scale),
            ("+", "Offset", &mut calibration.offset),
        ] {
            ui.weak(sign);
            let typed =
                widgets::typed_value(ui, name, &number.to_string(), "", 70.0, widgets::number);
            *number = typed.flatten().unwrap_or(*number);
        }
        ui.weak("in");
        if let Some(unit) =
            widgets::typed_value(ui, "Unit", &calibration.unit, "unit", 70.0, |text| {
                Ok::<_, String>(text.trim().to_owned())
            })
        {
            calibration.unit = unit;
        }
    });
}
