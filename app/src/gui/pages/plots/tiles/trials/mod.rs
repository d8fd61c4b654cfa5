//! Starts and stops numbered trials, and lists them.

mod list;
mod next;

use eframe::egui::{Frame, Ui};
use mads_core::bag::{Dialect, Marker};
use mads_core::text::excerpt;

use super::tile::{Height, Tile};
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{Features, Plot, View, ViewKind};
use crate::gui::model::trials;
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

/// The names of its options.
const DETAILS: &str = "details";
const DIALECT: &str = "dialect";

const FIRST_DETAILS: [&str; 3] = ["operator", "operation", "comment"];

/// For the title row of the list, and four trials.
const LIST_HEIGHT: f32 = 128.0;

const MARGIN: f32 = 8.0;

#[derive(Default)]
pub struct TrialsTile {
    list: list::ListView,
}

impl Tile for TrialsTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: View::named("trials"),
            label: "Trials",
            features: Features::of_panel(),
            analyse: None,
        }
    }

    fn height(&self, plot: &Plot, width: f32) -> Height {
        let form = next::height(detail_names(plot).len(), width - 2.0 * MARGIN);
        Height::AtLeast(form + LIST_HEIGHT)
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let sources = tile.inputs.sources;
        let visited = tile.inputs.model.visited().and_then(|id| sources.get(id));
        let Some(source) = visited.or(sources.first()) else {
            return;
        };
        let frame = Frame::new()
            .fill(palette(ui.visuals()).well)
            .stroke((1.0, palette(ui.visuals()).line))
            .corner_radius(4)
            .inner_margin(MARGIN - 1.0);
        frame.show(ui, |ui| {
            ui.set_min_size(ui.available_size());
            ui.spacing_mut().item_spacing.y = next::ROW_GAP;
            let is_network = trials::network(sources).is_some_and(|it| it.id == source.id);
            if is_network && tile.medium == Medium::Screen {
                next::next_ui(ui, tile, source, intents);
            }
            self.list.ui(ui, tile, source, intents);
        });
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        widgets::form_row(ui, "Details", |ui| {
            let shown = detail_names(plot).join(", ");
            let hint = "such as subject, session";
            let name = "Names of the details";
            if let Some(names) = widgets::typed_value(ui, name, &shown, hint, 300.0, parse_names) {
                plot.set_option(DETAILS, Some(names));
            }
        });
        widgets::form_row(ui, "Markers on", |ui| {
            let mut dialect: Dialect = plot.option(DIALECT);
            let both = Dialect::BOTH.map(|it| (it, it.topic()));
            widgets::choice(ui, &mut dialect, &both);
            plot.set_option(DIALECT, dialect);
        });
    }
}

fn detail_names(plot: &Plot) -> Vec<String> {
    let chosen: Option<Vec<String>> = plot.option(DETAILS);
    let names = chosen.unwrap_or_else(|| FIRST_DETAILS.map(str::to_owned).into());
    let first = names.iter().take(Marker::MAX_DETAILS);
    first.map(|it| excerpt(it, 40)).collect()
}

fn parse_names(text: &str) -> Result<Vec<String>, String> {
    let mut names: Vec<String> = Vec::new();
    for name in widgets::listed(text) {
        if names.iter().any(|it| it == name) {
            return Err(format!("{name:?} is there twice"));
        }
        names.push(name.to_owned());
    }
    if names.len() > Marker::MAX_DETAILS {
        return Err(format!("there is room for {} details", Marker::MAX_DETAILS));
    }
    Ok(names)
}
