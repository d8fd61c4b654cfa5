//! One cycle held still, as on an oscilloscope, over the envelope of the earlier ones.

use eframe::egui::{Align2, Color32, Mesh, Pos2, Shape, Stroke, Ui, pos2};
use mads_core::signal::cycles::{Envelope, EnvelopeLine, Moment};
use mads_core::text::counted;

use super::rows;
use super::tile::{CAPTION_HEIGHT, CAPTIONED_HEIGHT, Height, Tile, leave_room_for_caption};
use super::triggering::{self, Group};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{Extent, Features, Figures, Material, Plot, View, ViewKind};
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::chart::{Chart, Surround};
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

const VIEW: View = View::named("trigger");

const BAND_OPACITY: f32 = 0.3;

/// A band of equal cycles must still show beside the line, so it is this many points wider.
const BAND_MARGIN: f32 = 1.0;

pub struct TriggerTile;

type Groups = Vec<Group<Option<Envelope>>>;

/// A line that is not hidden, with its part of an envelope.
struct Shown<'a> {
    line: &'a PlotLine<'a>,
    is_on_right: bool,
    envelope: &'a Envelope,
    own: &'a EnvelopeLine,
}

impl Tile for TriggerTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Trigger",
            features: Features {
                extent: Extent::Moment,
                has_trigger: true,
                takes_overlays: true,
                is_offered_for_lines: true,
                ..Features::of_series()
            },
            analyse: Some(envelopes),
        }
    }

    fn height(&self, _: &Plot, _: f32) -> Height {
        Height::AtLeast(CAPTIONED_HEIGHT)
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let figures = tile.figures::<Groups>();
        let Some((groups, lines)) = figures.filter(|(groups, _)| !groups.is_empty()) else {
            return widgets::empty(ui, "", triggering::absence(tile));
        };
        let shown = Shown::all_of(tile, groups, &lines);
        let source = lines[groups[0].source];
        let chart = chart(ui, tile, source, &shown);
        for it in &shown {
            it.paint_band(&chart, tile.medium);
        }
        for it in &shown {
            let axis = chart.value_axis(it.is_on_right);
            chart.paint_line(axis, &it.own.outline, it.line.pen, false, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        let axis = chart.value_axis(tile.trace_of(source).style.is_on_right_axis);
        paint_level(ui, &chart, axis, tile, &groups[0]);
        chart.caption(ui, &caption(tile, groups));
        if chart.response.dragged() || chart.response.double_clicked() {
            let level = dragged_level(&chart, axis);
            intents.push(tile.edit(|plot| plot.trigger.level = level));
        } else {
            let on_left = shown.iter().filter(|it| !it.is_on_right);
            chart.tag_nearest(ui, on_left.flat_map(|it| &it.own.outline));
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        triggering::trigger_rows(ui, plot);
        rows::axis_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}

fn envelopes(material: &Material<'_>) -> Figures {
    let groups: Groups = triggering::groups(material, |trigger, source, channels| {
        let latest = Moment::Latest(source.span.end() + source.shift);
        let moment = material.cursor.map_or(latest, Moment::Within);
        Envelope::at(moment, trigger, source.channel(), channels, material.cancel)
    });
    Box::new(groups)
}

impl<'a> Shown<'a> {
    fn all_of(tile: TileInputs<'a>, groups: &'a Groups, lines: &[&'a PlotLine<'a>]) -> Vec<Self> {
        let mut shown = Vec::new();
        for group in groups {
            let Some(envelope) = &group.found else {
                continue;
            };
            for (&member, own) in group.members.iter().zip(&envelope.lines) {
                let style = &tile.trace_of(lines[member]).style;
                if !style.is_hidden {
                    shown.push(Self {
                        line: lines[member],
                        is_on_right: style.is_on_right_axis,
                        envelope,
                        own,
                    });
                }
            }
        }
        shown
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        let points = self.own.outline.iter();
        let in_view = points.filter(|it| self.envelope.span.contains(&it[0]));
        let band = self.own.band.iter().flatten().copied();
        in_view.map(|it| it[1]).chain(band)
    }

    fn paint_band(&self, chart: &Chart, medium: Medium) {
        let axis = chart.value_axis(self.is_on_right);
        let span = &self.envelope.span;
        let step = (span.end() - span.start()) / self.own.band.len() as f64;
        let edges = |(column, &[low, high]): (usize, &[f64; 2])| {
            let x = chart.screen_x(span.start() + (column as f64 + 0.5) * step);
            let bottom = chart.screen_y(axis, low) + BAND_MARGIN;
            let top = chart.screen_y(axis, high) - BAND_MARGIN;
            [pos2(x, bottom), pos2(x, top)]
        };
        let columns = Vec::from_iter(self.own.band.iter().enumerate().map(edges));
        let colour = self.line.pen.colour.gamma_multiply(BAND_OPACITY);
        for stretch in columns.split(|[bottom, _]| bottom.y.is_nan()) {
            if stretch.len() > 1 {
                chart.painter.add(band_shape(stretch, colour, medium));
            }
        }
    }
}

/// egui fills only convex outlines, and SVG has no meshes.
fn band_shape(columns: &[[Pos2; 2]], colour: Color32, medium: Medium) -> Shape {
    if medium == Medium::Vector {
        let tops = columns.iter().map(|it| it[1]);
        let outline = tops.chain(columns.iter().rev().map(|it| it[0]));
        return Shape::convex_polygon(outline.collect(), colour, Stroke::NONE);
    }
    let mut mesh = Mesh::default();
    for &point in columns.as_flattened() {
        mesh.colored_vertex(point, colour);
    }
    for last in 2..mesh.vertices.len() as u32 {
        mesh.add_triangle(last - 2, last - 1, last);
    }
    mesh.into()
}

/// With nothing to show it has the range of the trigger's line, so that a level can be dragged there.
fn chart(ui: &mut Ui, tile: TileInputs<'_>, source: &PlotLine<'_>, shown: &[Shown<'_>]) -> Chart {
    let spans = shown.iter().map(|it| it.envelope.span.clone());
    let span = spans.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()));
    let x = span.map_or_else(Axis::blank, |span| Axis::of_time(&span, false));
    let values = |is_on_right: bool| {
        let own = shown.iter().filter(move |it| it.is_on_right == is_on_right);
        own.flat_map(Shown::values)
    };
    let mut y = match source.statistics {
        Some(it) if shown.is_empty() => tile.value_axis([it.min, it.max], tile.shared_unit(0)),
        _ => {
            let levels = values(false).chain(tile.plot.thresholds.iter().copied());
            tile.value_axis(levels, tile.shared_unit(0))
        }
    };
    if tile.plot.range.is_none() {
        leave_room_for_caption(&mut y, ui);
    }
    let on_right = shown.iter().find(|it| it.is_on_right);
    let surround = Surround {
        right_axis: on_right.map(|it| (Axis::fitting(values(true), false), it.line.pen.colour)),
        ..Surround::default()
    };
    Chart::show(ui, x, y, surround)
}

fn paint_level(
    ui: &Ui,
    chart: &Chart,
    axis: &Axis,
    tile: TileInputs<'_>,
    group: &Group<Option<Envelope>>,
) {
    let colour = palette(ui.visuals()).weak;
    let stroke = Stroke::new(1.0, colour);
    let frame = chart.frame;
    let mut words = format::capitalised(&triggering::crossing(tile, &group.trigger));
    let mut y = frame.bottom();
    let source = tile.plot.traces.first();
    if source.is_some_and(|it| !it.style.is_hidden) {
        y = chart.screen_y(axis, group.trigger.condition.level().unwrap_or_default());
        let ends = [pos2(frame.left(), y), pos2(frame.right(), y)];
        chart
            .painter
            .extend(Shape::dashed_line(&ends, stroke, 2.0, 3.0));
        if tile.is_editable() && chart.response.hovered() {
            words += ". Drag to change that.";
        }
    }
    if group.found.is_some() {
        chart
            .painter
            .vline(chart.screen_x(0.0), frame.y_range(), stroke);
    }
    let at = pos2(frame.right(), y.max(frame.top() + CAPTION_HEIGHT) + 1.0);
    chart.tag(ui, at, Align2::RIGHT_TOP, &words, colour);
    chart.speak(ui, ("level", 0), words);
}

/// There is none after a double-click, which gives the level back to the signal.
fn dragged_level(chart: &Chart, axis: &Axis) -> Option<f64> {
    if chart.response.double_clicked() {
        return None;
    }
    let pointer = chart.frame.clamp(chart.response.interact_pointer_pos()?);
    let at = |y: f32| axis.value(((chart.frame.bottom() - y) / chart.frame.height()).into());
    axes::rounded(at(pointer.y), at(pointer.y - 2.0) - at(pointer.y))
}

fn caption(tile: TileInputs<'_>, groups: &Groups) -> String {
    let remark = tile.remark();
    let Some(envelope) = groups.iter().find_map(|it| it.found.as_ref()) else {
        let crossing = triggering::crossing(tile, &groups[0].trigger);
        return format!("No cycle yet · one begins where the line {crossing}");
    };
    let start = axes::time_label(envelope.start, 1e-3, tile.scene.is_simulated());
    let duration = envelope
        .duration
        .map_or("not ended".to_owned(), format::interval);
    let earlier = counted(envelope.earlier, "earlier cycle");
    format!("Cycle at {start}, {duration}{remark} · over {earlier}")
}
