//! Draws the graph, and takes the gestures on it.

use eframe::egui::emath::TSTransform;
use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, Role, Sense, Shape, Stroke, StrokeKind,
    Ui, WidgetInfo, vec2,
};
use mads_core::settings::{Agent, Edit, toml_string};
use mads_core::text::excerpt;

use super::RoutingInputs;
use super::graph::{Graph, Kind, Layout, Node};
use super::status::Status;
use crate::gui::kit::theme::{Palette, Tone, palette};
use crate::gui::kit::{format, theme};
use crate::gui::model::intent::{
    Intent, MessageIntent, Pane, PaneCommand, Selected, SettingsIntent, ShellIntent,
};
use crate::gui::model::sources::OpenSource;

const ZOOM_LIMITS: (f32, f32) = (0.1, 2.5);

/// Below this, small text is only noise.
const NOTES_ZOOM: f32 = 0.6;

#[derive(Default)]
pub struct Canvas {
    /// From the graph to the pane. Until the user moves it, the whole graph is kept in view.
    view: Option<TSTransform>,
}

#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub graph: &'a Graph,
    pub layout: &'a Layout,
    pub statuses: &'a [Status],
    pub source: &'a OpenSource,
}

struct Drawing<'a> {
    painter: Painter,
    view: TSTransform,
    colours: &'a Palette,
}

impl Canvas {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        Shown {
            graph,
            layout,
            statuses,
            source,
        }: Shown<'_>,
        inputs: RoutingInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let (frame, background) = ui.allocate_exact_size(ui.available_size(), Sense::drag());
        let colours = palette(ui.visuals());
        ui.painter().rect(
            frame,
            6,
            colours.well,
            (1.0, colours.line),
            StrokeKind::Inside,
        );
        let view = self.follow_gestures(ui, &background, layout.bounds());
        let drawing = Drawing {
            painter: ui.painter_at(frame.shrink(1.0)),
            view,
            colours,
        };

        let respond = |(index, node): (usize, &Node)| {
            let sense = if node.is_topic() && source.is_broker() {
                Sense::click_and_drag()
            } else {
                Sense::click()
            };
            let id = background.id.with((node.noun(), &node.name));
            let response = ui.interact((view * layout.nodes[index]).intersect(frame), id, sense);
            let noun = node.noun();
            response.widget_info(|| {
                WidgetInfo::labeled(
                    Role::Button,
                    true,
                    format!("{} {noun}{}", node.label(), statuses[index].spoken()),
                )
            });
            response
        };
        let responses: Vec<Response> = graph.nodes.iter().enumerate().map(respond).collect();
        let dragged = responses
            .iter()
            .position(|node| node.dragged() || node.drag_stopped());
        let pointer = ui.input(|input| input.pointer.latest_pos());
        let pointed = responses
            .iter()
            .position(|node| node.has_focus() || (node.contains_pointer() && pointer.is_some()));

        let mut incoming: Vec<usize> = vec![0; graph.nodes.len()];
        for edge in &graph.edges {
            incoming[edge.to] += 1;
        }
        for (index, edge) in graph.edges.iter().enumerate() {
            let is_near = pointed
                .filter(|_| dragged.is_none())
                .map(|node| node == edge.from || node == edge.to);
            let topic = &statuses[graph.topic_of(edge)];
            let is_flowing = topic.is_flowing && !statuses[edge.to].is_down;
            // A topic's rate is not that of any one of several publishers.
            let is_shared = graph.nodes[edge.to].is_topic() && incoming[edge.to] > 1;
            let rate = topic.rate.filter(|_| is_flowing && !is_shared);
            drawing.edge(
                &layout.curves(graph, index),
                edge.is_accidental,
                is_flowing,
                rate,
                is_near,
            );
        }
        for (index, (node, response)) in graph.nodes.iter().zip(responses).enumerate() {
            drawing.node(
                node,
                layout.nodes[index],
                &statuses[index],
                pointed == Some(index),
            );
            if let Some(topic) = dragged.filter(|_| pointed == Some(index) && node.is_agent())
                && ui.input(|input| input.pointer.any_released())
            {
                intents.push(subscribe(inputs, &node.name, &graph.nodes[topic].name));
            }
            if source.is_broker() {
                menu_ui(&response, node, inputs, intents);
            }
            let (help, intent): (&str, Intent) = match node.kind {
                Kind::Agent { .. } => (
                    "Click for its settings. Right-click for more.",
                    SettingsIntent::OpenSection(node.name.clone()).into(),
                ),
                Kind::Topic { .. } => (
                    "Click for its messages",
                    MessageIntent::Select(Selected::new(&source.id, &node.name.as_str().into()))
                        .into(),
                ),
                Kind::Component | Kind::Queue => (
                    "Click for the list of them",
                    ShellIntent::Show(Pane::Agents).into(),
                ),
            };
            let help = format!(
                "{}{}\n{help}",
                excerpt(&node.name, 200),
                statuses[index].spoken()
            );
            intents.extend(response.on_hover_text(help).clicked().then_some(intent));
        }
        if let Some((topic, pointer)) = dragged.zip(pointer) {
            drawing.painter.line_segment(
                [view * layout.nodes[topic].right_center(), pointer],
                (2.0, colours.accent),
            );
            drawing.painter.circle_filled(pointer, 4.0, colours.accent);
        }
    }

    fn follow_gestures(&mut self, ui: &Ui, background: &Response, bounds: Rect) -> TSTransform {
        let frame = background.rect;
        let into_pane = TSTransform::from_translation(frame.min.to_vec2());
        let mut view = self.view.unwrap_or_else(|| {
            let scale: f32 = ((frame.size() - vec2(32.0, 32.0)) / bounds.size())
                .min_elem()
                .clamp(ZOOM_LIMITS.0, 1.1);
            TSTransform::new(
                frame.size() / 2.0 - bounds.center().to_vec2() * scale,
                scale,
            )
        });
        let before = view;
        view.translation += background.drag_delta();
        if let Some(pointer) = ui
            .input(|input| input.pointer.hover_pos())
            .filter(|_| ui.rect_contains_pointer(frame))
        {
            let factor =
                ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 500.0).exp());
            let factor = (view.scaling * factor).clamp(ZOOM_LIMITS.0, ZOOM_LIMITS.1) / view.scaling;
            view = TSTransform::new((pointer - frame.min) * (1.0 - factor), factor) * view;
        }
        if view != before {
            self.view = Some(view);
        }
        into_pane * view
    }
}

fn menu_ui(response: &Response, node: &Node, inputs: RoutingInputs<'_>, intents: &mut Vec<Intent>) {
    let is_publisher = |agent: &&Agent| agent.publishes.as_ref() == Some(&node.name);
    let publisher = || {
        inputs
            .draft
            .routing()
            .agents
            .iter()
            .find(is_publisher)
            .map(|it| &it.name)
    };
    if !inputs.broker.rights.edit || !(node.is_agent() || publisher().is_some()) {
        return;
    }
    response.context_menu(|ui| {
        let section = if node.is_agent() {
            Some(&node.name)
        } else {
            publisher()
        };
        let open = || SettingsIntent::OpenSection(section.cloned().unwrap_or_default()).into();
        let (label, rename) = if node.is_agent() {
            ("Rename the agent…", PaneCommand::RenameAgent)
        } else {
            ("Rename the topic…", PaneCommand::RenameTopic)
        };
        if node.is_agent() && ui.button("Edit its settings").clicked() {
            intents.push(open());
        }
        if ui.button(label).clicked() {
            intents.extend([open(), ShellIntent::Tell(rename).into()]);
        }
        if node.is_agent() && ui.button("Delete the agent").clicked() {
            intents.push(Edit::DeleteAgent(node.name.clone()).into());
        }
    });
}

fn subscribe(inputs: RoutingInputs<'_>, agent: &str, topic: &str) -> Intent {
    let is_subscribed = inputs
        .draft
        .routing()
        .agent(agent)
        .is_some_and(|agent| agent.subscriptions.iter().any(|sub| sub.text() == topic));
    if !inputs.broker.rights.edit {
        Intent::notify(
            Tone::Info,
            "The settings of another broker cannot be changed from here.",
        )
    } else if is_subscribed {
        Intent::notify(
            Tone::Info,
            format!("{agent} subscribes to {topic} already."),
        )
    } else {
        Edit::PushItem(
            vec![agent.to_owned(), "sub_topic".to_owned()],
            toml_string(topic, None),
        )
        .into()
    }
}

impl Drawing<'_> {
    /// Whole sizes only, since each size fills the font atlas anew.
    fn sized(&self, font: FontId) -> FontId {
        FontId::new(
            (font.size * self.view.scaling).round().max(3.0),
            font.family,
        )
    }

    fn node(&self, node: &Node, rect: Rect, status: &Status, is_pointed: bool) {
        let (rect, zoom, colours) = (self.view * rect, self.view.scaling, self.colours);
        if !self.painter.clip_rect().intersects(rect) {
            return;
        }
        let (radius, fill, font) = match node.kind {
            Kind::Agent { .. } | Kind::Component => {
                (5.0, colours.tint(colours.accent), theme::bold(13.0))
            }
            Kind::Queue => (0.0, colours.tint(colours.good), FontId::proportional(13.0)),
            Kind::Topic { .. } => (20.0, colours.control, FontId::monospace(12.5)),
        };
        let fault = status.tone.map(|tone| {
            if tone == Tone::Error {
                colours.error
            } else {
                colours.warning
            }
        });
        let line = if is_pointed {
            colours.accent
        } else if let Some(colour) = fault {
            colours.line.lerp_to_gamma(colour, 0.8)
        } else {
            colours.line.lerp_to_gamma(colours.text, 0.15)
        };
        self.painter.rect(
            rect,
            radius * zoom,
            fill,
            (if is_pointed { 2.0 } else { 1.0 }, line),
            StrokeKind::Inside,
        );
        let has_note = !status.note.is_empty() && zoom >= NOTES_ZOOM;
        // When zoomed out, the note is hidden and the name grows to fill the width.
        let spare: f32 =
            (node.size().x - 14.0) / (node.label().chars().count().max(1) as f32 * 7.6);
        let font = FontId {
            size: font.size
                * if zoom < NOTES_ZOOM {
                    spare.clamp(1.0, 1.45)
                } else {
                    1.0
                },
            ..font
        };
        let lift = vec2(0.0, if has_note { 7.0 * zoom } else { 0.0 });
        self.painter.text(
            rect.center() - lift,
            Align2::CENTER_CENTER,
            node.label(),
            self.sized(font),
            colours.text,
        );
        if has_note {
            let colour = fault.unwrap_or(colours.weak);
            let mut note = LayoutJob::simple_singleline(
                status.note.clone(),
                self.sized(FontId::proportional(10.5)),
                colour,
            );
            note.wrap = TextWrapping::truncate_at_width(rect.width() - 14.0 * zoom);
            let note = self.painter.layout_job(note);
            self.painter
                .galley(rect.center() + lift * 1.2 - note.size() / 2.0, note, colour);
        }
    }

    /// `is_near` says whether it touches the node under the pointer, if there is one.
    fn edge(
        &self,
        curves: &[[Pos2; 4]],
        is_accidental: bool,
        is_flowing: bool,
        rate: Option<f64>,
        is_near: Option<bool>,
    ) {
        let (zoom, colours) = (self.view.scaling, self.colours);
        let colour = match (is_accidental, is_flowing) {
            (true, _) => colours.warning,
            (false, true) => colours.accent,
            (false, false) => colours.weak,
        };
        let colour = colour.gamma_multiply(if is_near == Some(false) { 0.2 } else { 0.9 });
        let stroke = Stroke::new(
            (if is_near == Some(true) { 2.2 } else { 1.4 } * zoom).max(1.0),
            colour,
        );
        let on_screen = |curve: &[Pos2; 4]| {
            CubicBezierShape::from_points_stroke(
                curve.map(|point| self.view * point),
                false,
                Color32::TRANSPARENT,
                stroke,
            )
        };
        for curve in curves.iter().map(on_screen) {
            if is_accidental {
                self.painter.extend(Shape::dashed_line(
                    &curve.flatten(Some(0.3)),
                    stroke,
                    5.0,
                    4.0,
                ));
            } else {
                self.painter.add(curve);
            }
        }
        let (Some(first), Some(&[_, _, before_tip, tip])) = (curves.first(), curves.last()) else {
            return;
        };
        let back = (before_tip.x - tip.x).signum() * 7.0;
        let arrow =
            [tip, tip + vec2(back, -3.5), tip + vec2(back, 3.5)].map(|point| self.view * point);
        self.painter
            .add(Shape::convex_polygon(arrow.into(), colour, Stroke::NONE));
        if let Some(rate) = rate.filter(|_| zoom >= NOTES_ZOOM && is_near != Some(false)) {
            let text = self.painter.layout_no_wrap(
                format::rate(rate),
                self.sized(FontId::proportional(10.5)),
                colours.text,
            );
            let label = Align2::CENTER_BOTTOM
                .anchor_size(on_screen(first).sample(0.45) - vec2(0.0, 2.0), text.size());
            self.painter
                .rect_filled(label, 3, colours.well.gamma_multiply(0.85));
            self.painter.galley(label.min, text, colours.text);
        }
    }
}
