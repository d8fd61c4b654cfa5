//! The gestures on the graph: selecting, joining, renaming and deleting.

use eframe::egui::{Button, CursorIcon, Key, Modifiers, Response, Sense, StrokeKind, Ui};
use mads_core::settings::{Edit, Removal};
use mads_core::text::excerpt;

use super::super::inputs::Inputs;
use super::super::selection::{Action, Line, Selection};
use super::graph::{Link, Node};
use super::joining::Joining;
use super::paint::{Drawing, Emphasis, Path};
use super::renaming::{Progress, Renaming};
use super::scene::{NodeInView, Scene, Shown};
use super::stage::Stage;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{focus, widgets};
use crate::gui::model::intent::Intent;

#[derive(Default)]
pub struct Canvas {
    pub stage: Stage,
    /// The node that a new line starts from, by a drag, by the menu or by a key.
    joining_from: Option<Selection>,
    renaming: Option<Renaming>,
    /// The node that gets the focus back after its renaming.
    renamed: Option<Selection>,
    /// The selection that was last brought into view.
    revealed: Selection,
    /// The line whose menu is open, if it is not that of the background.
    menu_line: Option<Line>,
}

/// What the gestures of one frame ask for.
pub struct Requests<'a> {
    pub actions: &'a mut Vec<Action>,
    pub intents: &'a mut Vec<Intent>,
}

impl Requests<'_> {
    fn select(&mut self, selection: Selection) {
        self.actions.push(Action::Select(selection));
    }
}

impl Canvas {
    pub fn is_joining(&self) -> bool {
        self.joining_from.is_some()
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        shown: Shown<'_>,
        inputs: Inputs<'_>,
        requests: &mut Requests<'_>,
    ) {
        let (frame, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let canvas = ui.interact(
            frame,
            ui.scope_id().with("canvas"),
            Sense::CLICK | Sense::DRAG,
        );
        let colours = palette(ui.visuals());
        ui.painter().rect(
            frame,
            6,
            colours.well,
            (1.0, colours.line),
            StrokeKind::Inside,
        );
        let drawing = Drawing {
            painter: ui.painter_at(frame.shrink(1.0)),
            view: self.stage.advance(ui, &canvas, shown.graph),
            colours,
        };
        if self.revealed != *inputs.selection
            && let Some(node) = shown.graph.find(inputs.selection)
        {
            self.revealed = inputs.selection.clone();
            self.stage.reveal(node);
        }
        let scene = Scene::new(
            ui,
            &canvas,
            shown,
            &self.stage.layout,
            &drawing,
            inputs.selection,
        );
        if let Some(start) = scene.nodes.iter().find(|it| it.response.drag_started()) {
            self.joining_from = Some(shown.graph.nodes[start.index].selection());
        }
        scene.paint(&self.stage.layout, &drawing, self.is_joining());
        if self.is_joining() {
            return self.joining_ui(ui, &canvas, &scene, &drawing, inputs, requests);
        }
        for node in &scene.nodes {
            self.node_ui(ui, node, shown, requests);
        }
        self.lines_ui(ui, &canvas, &scene, inputs, requests);
        self.renaming_ui(ui, shown, &drawing, inputs, requests);
    }

    fn node_ui(
        &mut self,
        ui: &Ui,
        NodeInView { index, response }: &NodeInView,
        shown: Shown<'_>,
        requests: &mut Requests<'_>,
    ) {
        let node = &shown.graph.nodes[*index];
        if self.renamed.take_if(|it| *it == node.selection()).is_some() {
            response.request_focus();
        }
        if response.clicked() || response.secondary_clicked() {
            response.request_focus();
            // It is under the pointer, so it is not moved into view.
            self.revealed = node.selection();
            requests.select(node.selection());
        }
        if response.hovered() && focus::is_free(ui.ctx()) && self.renaming.is_none() {
            let help = if shown.is_editable {
                "\nDrag from it to join it to another."
            } else {
                ""
            };
            let text = format!(
                "{}{}{help}",
                excerpt(&node.name, 200),
                shown.statuses[*index].spoken()
            );
            response.clone().on_hover_text(text);
        }
        if !shown.is_editable {
            return;
        }
        if response.double_clicked() || takes_key(response, Key::F2) {
            self.renaming = Renaming::of(node);
        }
        if takes_key(response, Key::J) {
            self.joining_from = Some(node.selection());
        }
        if node.is_agent() && takes_delete(response) {
            requests
                .intents
                .push(Edit::DeleteAgent(node.name.clone()).into());
        }
        response.context_menu(|ui| self.node_menu_ui(ui, node, requests));
    }

    fn node_menu_ui(&mut self, ui: &mut Ui, node: &Node, requests: &mut Requests<'_>) {
        if menu_item(ui, "Join it to…", "J") {
            self.joining_from = Some(node.selection());
        }
        if let Some(renaming) = Renaming::of(node)
            && menu_item(ui, &format!("Rename the {}…", node.noun()), "F2")
        {
            self.renaming = Some(renaming);
        }
        if node.is_agent() && menu_item(ui, "Delete the agent", "Delete") {
            requests
                .intents
                .push(Edit::DeleteAgent(node.name.clone()).into());
        }
    }

    /// A click near a line is one on the background, so both are handled here.
    fn lines_ui(
        &mut self,
        ui: &Ui,
        canvas: &Response,
        scene: &Scene<'_>,
        inputs: Inputs<'_>,
        requests: &mut Requests<'_>,
    ) {
        let Shown {
            graph, is_editable, ..
        } = scene.shown;
        let is_clicked = |it: &Response| it.clicked() || it.secondary_clicked();
        if scene.pointed_line.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
        } else if is_clicked(canvas) {
            self.menu_line = None;
            requests.select(Selection::Nothing);
        }
        for (number, drawn) in scene.lines.iter().enumerate() {
            let line = || graph.line_of(&drawn.edge);
            let is_pointed = scene.pointed_line == Some(number);
            if (is_pointed && is_clicked(canvas)) || drawn.handle.as_ref().is_some_and(is_clicked) {
                self.menu_line = Some(line());
                requests.select(Selection::Line(line()));
                drawn.handle.iter().for_each(Response::request_focus);
            }
            if is_editable && let Some(handle) = &drawn.handle {
                if takes_delete(handle) {
                    delete(&line(), inputs, requests);
                }
                handle.context_menu(|ui| line_menu_ui(ui, &line(), inputs, requests));
            }
        }
        if is_editable {
            // On a narrow page the click opens the form, and the line loses the focus.
            if let Selection::Line(line) = inputs.selection
                && [Key::Delete, Key::Backspace]
                    .into_iter()
                    .any(|key| widgets::is_free_key_pressed(ui, Modifiers::NONE, key))
            {
                delete(line, inputs, requests);
            }
            canvas.context_menu(|ui| match &self.menu_line {
                Some(line) => line_menu_ui(ui, line, inputs, requests),
                None if menu_item(ui, "New agent…", "") => {
                    requests.actions.push(Action::NewAgent)
                }
                None => {}
            });
        }
    }

    fn joining_ui(
        &mut self,
        ui: &Ui,
        canvas: &Response,
        scene: &Scene<'_>,
        drawing: &Drawing<'_>,
        inputs: Inputs<'_>,
        requests: &mut Requests<'_>,
    ) {
        let graph = scene.shown.graph;
        let layout = &self.stage.layout;
        if ui.input(|input| input.key_pressed(Key::Escape)) || !focus::is_free(ui.ctx()) {
            self.joining_from = None;
        }
        let Some(from) = self.joining_from.as_ref().and_then(|it| graph.find(it)) else {
            self.joining_from = None;
            return;
        };
        let is_by_keyboard = focus::is_by_keyboard(ui.ctx());
        let focused = scene.focused().filter(|&it| is_by_keyboard && it != from);
        let to = focused.or(scene.pointed);
        let joining = to.and_then(|to| Joining::of(graph, inputs.draft, from, to));
        if let Some((to, joining)) = to.zip(joining.as_ref()) {
            for stray in &joining.strays {
                if let Some(path) = drawing.path(&layout.free_curves(stray.from, stray.to)) {
                    drawing.line(&path, Link::Accidental, false, Emphasis::Pointed);
                }
            }
            if joining.edit.is_some()
                && let Some(path) =
                    drawing.path(&layout.free_curves(joining.via.unwrap_or(from), to))
            {
                drawing.line(&path, Link::Plain, true, Emphasis::Pointed);
            }
            let colour = match joining.edit {
                None => drawing.colours.weak,
                Some(_) if joining.strays.is_empty() => drawing.colours.accent,
                Some(_) => drawing.colours.warning,
            };
            let place = drawing.view * layout.nodes[to];
            drawing.caption(place, joining.sentence.clone(), colour);
            let spoken = ui.interact(place, canvas.id.with("joining"), Sense::hover());
            widgets::spoken_as(spoken, &joining.sentence);
        } else if let Some(pointer) = ui.input(|input| input.pointer.latest_pos()) {
            let points = vec![drawing.view * layout.nodes[from].right_center(), pointer];
            drawing.line(&Path { points }, Link::Plain, true, Emphasis::Pointed);
        }
        ui.ctx().set_cursor_icon(CursorIcon::Crosshair);

        let is_released = ui.input(|input| input.pointer.any_released());
        if !is_released && !scene.nodes.iter().any(|it| it.response.clicked()) {
            return;
        }
        self.joining_from = None;
        let chosen = scene
            .nodes
            .iter()
            .find(|it| it.response.clicked())
            .map(|it| it.index);
        let end = chosen.or(scene.pointed);
        match end.and_then(|to| Joining::of(graph, inputs.draft, from, to)) {
            Some(Joining {
                edit: Some(edit),
                agent,
                ..
            }) => {
                requests.intents.push(edit.into());
                self.revealed = Selection::Section(agent);
                requests.select(self.revealed.clone());
            }
            Some(refused) => requests
                .intents
                .push(Intent::notify(Tone::Info, refused.sentence)),
            // A click that slips a little is still a click.
            None if end == Some(from) => requests.select(graph.nodes[from].selection()),
            None => {}
        }
    }

    fn renaming_ui(
        &mut self,
        ui: &mut Ui,
        shown: Shown<'_>,
        drawing: &Drawing<'_>,
        inputs: Inputs<'_>,
        requests: &mut Requests<'_>,
    ) {
        let Some(mut renaming) = self.renaming.take() else {
            return;
        };
        let (Some(index), Ok(settings)) =
            (shown.graph.find(&renaming.node), inputs.draft.settings())
        else {
            return;
        };
        let place = drawing.view * self.stage.layout.nodes[index];
        let after = match renaming.ui(ui, &shown.graph.nodes[index], place, settings, drawing) {
            Progress::Typing => {
                self.renaming = Some(renaming);
                return;
            }
            Progress::Cancelled => renaming.node,
            Progress::Done(edit, renamed) => {
                requests.intents.push(edit.into());
                requests.select(renamed.clone());
                renamed
            }
        };
        if focus::is_by_keyboard(ui.ctx()) {
            self.renamed = Some(after);
        }
    }
}

fn line_menu_ui(ui: &mut Ui, line: &Line, inputs: Inputs<'_>, requests: &mut Requests<'_>) {
    if menu_item(ui, "Delete this line", "Delete") {
        delete(line, inputs, requests);
    }
}

/// A line that cannot go alone is selected instead, so that its form says why.
fn delete(line: &Line, inputs: Inputs<'_>, requests: &mut Requests<'_>) {
    match line.route(inputs.draft).map(|it| it.removal) {
        Some(Removal::Plain(fix)) => requests.intents.push(Edit::Fix(fix).into()),
        Some(Removal::Shared { .. }) => {
            requests.select(Selection::Line(line.clone()));
            let text = "That line cannot go alone. Its form says why, and what would end it.";
            requests.intents.push(Intent::notify(Tone::Info, text));
        }
        None => {}
    }
}

fn menu_item(ui: &mut Ui, label: &str, key: &str) -> bool {
    ui.add(Button::new(label).shortcut_text(key))
        .accessible_name(label)
        .clicked()
}

fn takes_key(control: &Response, key: Key) -> bool {
    control.has_focus()
        && control
            .ctx
            .input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

/// A Mac's key of that name is Backspace.
fn takes_delete(control: &Response) -> bool {
    takes_key(control, Key::Delete) || takes_key(control, Key::Backspace)
}
