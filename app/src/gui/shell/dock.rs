//! The panes, and how they are arranged.

use eframe::egui::{self, Color32, Frame, Stroke, Ui, Visuals, WidgetText};
use egui_tiles::{Container, Linear, LinearDir, TabState, Tabs, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pane {
    Topics,
    Message,
    Plots,
    Broker,
    Settings,
    Tester,
    Routing,
    Security,
    #[serde(rename = "doctor")]
    Problems,
    Agents,
    Events,
    Sources,
    Publish,
    Signals,
    Alarms,
}

pub struct Dock(Tree<Pane>);

/// A layout as it is stored. It is ours, so that no update of the docking library can change it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Node {
    /// Each child with its share of the width.
    Row {
        row: Vec<(f32, Node)>,
    },
    Column {
        column: Vec<(f32, Node)>,
    },
    Tabs {
        tabs: Vec<Node>,
        active: usize,
    },
    Pane(Pane),
}

impl Pane {
    /// The groups of tabs in the default layout.
    pub const GROUPS: [&[Self]; 3] = [
        &[Self::Topics, Self::Events, Self::Sources, Self::Signals],
        &[Self::Message, Self::Publish, Self::Alarms],
        &[
            Self::Plots,
            Self::Agents,
            Self::Broker,
            Self::Settings,
            Self::Tester,
            Self::Routing,
            Self::Security,
            Self::Problems,
        ],
    ];

    pub fn title(self) -> &'static str {
        self.icon_and_title().1
    }

    fn icon_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::Topics => (icons::LIST_BULLETS, "Topics"),
            Self::Message => (icons::BRACKETS_CURLY, "Message"),
            Self::Plots => (icons::CHART_LINE, "Plots"),
            Self::Broker => (icons::HARD_DRIVES, "Broker"),
            Self::Settings => (icons::SLIDERS_HORIZONTAL, "Settings"),
            Self::Tester => (icons::FLASK, "Tester"),
            Self::Routing => (icons::FLOW_ARROW, "Routing"),
            Self::Security => (icons::SHIELD_CHECK, "Security"),
            Self::Problems => (icons::STETHOSCOPE, "Problems"),
            Self::Agents => (icons::CPU, "Agents"),
            Self::Events => (icons::FLAG, "Events"),
            Self::Sources => (icons::PLUGS_CONNECTED, "Sources"),
            Self::Publish => (icons::PAPER_PLANE_TILT, "Publish"),
            Self::Signals => (icons::WAVE_SINE, "Signals"),
            Self::Alarms => (icons::BELL, "Alarms"),
        }
    }
}

impl Default for Dock {
    fn default() -> Self {
        let tabs = |panes: &[Pane]| Node::Tabs {
            tabs: panes.iter().copied().map(Node::Pane).collect(),
            active: 0,
        };
        let [lists, message, main] = Pane::GROUPS.map(tabs);
        let column = vec![(0.42, lists), (0.58, message)];
        let row = vec![(0.32, Node::Column { column }), (0.68, main)];
        Self::from_node(Node::Row { row })
    }
}

impl Dock {
    /// The stored layout, or the default one if that cannot be read.
    pub fn restore(stored: &serde_json::Value) -> Self {
        Node::deserialize(stored).map_or_else(|_| Self::default(), Self::from_node)
    }

    pub fn saved(&self) -> serde_json::Value {
        let root = self.0.root().and_then(|root| self.node(root));
        serde_json::to_value(root).unwrap_or_default()
    }

    /// Brings a pane to the front.
    pub fn show(&mut self, pane: Pane) {
        self.0
            .make_active(|_, tile| matches!(tile, Tile::Pane(found) if *found == pane));
    }

    /// Hides the other panes, and any group that has only those. They keep their places.
    pub fn offer(&mut self, applies: impl Fn(Pane) -> bool) {
        if let Some(root) = self.0.root() {
            offer(&mut self.0.tiles, root, &applies);
        }
    }

    /// `has_unsaved` marks the Settings tab.
    pub fn ui(&mut self, ui: &mut Ui, has_unsaved: bool, pane_ui: &mut dyn FnMut(&mut Ui, Pane)) {
        self.0.ui(
            &mut Look {
                pane_ui,
                has_unsaved,
            },
            ui,
        );
    }

    /// A pane that the stored layout lacks, such as a newly added one, joins its usual group.
    fn from_node(root: Node) -> Self {
        let mut tiles = Tiles::default();
        let mut root = build(root, &mut tiles);
        for (pane, first) in Pane::GROUPS
            .iter()
            .flat_map(|group| group.iter().map(|&pane| (pane, group[0])))
        {
            if tiles.find_pane(&pane).is_none() {
                let added = tiles.insert_pane(pane);
                let group = tiles
                    .find_pane(&first)
                    .and_then(|first| tiles.parent_of(first));
                match group.and_then(|group| tiles.get_mut(group)) {
                    Some(Tile::Container(group)) => group.add_child(added),
                    _ => root = tiles.insert_tab_tile(vec![root, added]),
                }
            }
        }
        Self(Tree::new(egui::Id::unique("dock"), root, tiles))
    }

    fn node(&self, id: TileId) -> Option<Node> {
        let container = match self.0.tiles.get(id)? {
            Tile::Pane(pane) => return Some(Node::Pane(*pane)),
            Tile::Container(container) => container,
        };
        let shared = |share: &dyn Fn(TileId) -> f32| -> Vec<(f32, Node)> {
            container
                .children()
                .filter_map(|&child| Some((share(child), self.node(child)?)))
                .collect()
        };
        Some(match container {
            Container::Tabs(tabs) => Node::Tabs {
                tabs: tabs
                    .children
                    .iter()
                    .filter_map(|&child| self.node(child))
                    .collect(),
                active: tabs
                    .children
                    .iter()
                    .position(|&child| tabs.is_active(child))
                    .unwrap_or(0),
            },
            Container::Linear(linear) if linear.dir == LinearDir::Vertical => Node::Column {
                column: shared(&|child| linear.shares[child]),
            },
            Container::Linear(linear) => Node::Row {
                row: shared(&|child| linear.shares[child]),
            },
            Container::Grid(_) => Node::Row {
                row: shared(&|_| 1.0),
            },
        })
    }
}

/// Returns whether the tile is shown.
fn offer(tiles: &mut Tiles<Pane>, id: TileId, applies: &dyn Fn(Pane) -> bool) -> bool {
    let is_shown = match tiles.get(id) {
        Some(Tile::Pane(pane)) => applies(*pane),
        Some(Tile::Container(group)) => {
            group
                .children_vec()
                .into_iter()
                .filter(|&child| offer(tiles, child, applies))
                .count()
                > 0
        }
        None => false,
    };
    tiles.set_visible(id, is_shown);
    is_shown
}

fn build(node: Node, tiles: &mut Tiles<Pane>) -> TileId {
    let (direction, children): (LinearDir, Vec<(f32, Node)>) = match node {
        Node::Pane(pane) => return tiles.insert_pane(pane),
        Node::Tabs { tabs, active } => {
            let mut group = Tabs::new(tabs.into_iter().map(|tab| build(tab, tiles)).collect());
            group.active = group.children.get(active).copied();
            return tiles.insert_container(group);
        }
        Node::Row { row } => (LinearDir::Horizontal, row),
        Node::Column { column } => (LinearDir::Vertical, column),
    };
    let mut linear = Linear::new(direction, Vec::new());
    for (share, child) in children {
        let id = build(child, tiles);
        linear.add_child(id);
        linear.shares.set_share(id, share.clamp(0.01, 100.0));
    }
    tiles.insert_container(linear)
}

struct Look<'a> {
    pane_ui: &'a mut dyn FnMut(&mut Ui, Pane),
    has_unsaved: bool,
}

impl egui_tiles::Behavior<Pane> for Look<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> egui_tiles::UiResponse {
        ui.painter()
            .rect_filled(ui.max_rect(), 0, palette(ui.visuals()).pane);
        ui.shrink_clip_rect(ui.max_rect());
        Frame::new()
            .inner_margin(10)
            .show(ui, |ui| (self.pane_ui)(ui, *pane));
        egui_tiles::UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> WidgetText {
        let (icon, title) = pane.icon_and_title();
        let mark = if self.has_unsaved && *pane == Pane::Settings {
            " •"
        } else {
            ""
        };
        (widgets::with_icon(icon, title) + mark).into()
    }

    fn on_tab_button(
        &mut self,
        tiles: &mut Tiles<Pane>,
        id: TileId,
        button: egui::Response,
    ) -> egui::Response {
        match tiles.get_pane(&id) {
            Some(pane) => button.accessible_name(format!("{} tab", pane.title())),
            None => button,
        }
    }

    fn simplification_options(&self) -> egui_tiles::SimplificationOptions {
        egui_tiles::SimplificationOptions {
            all_panes_must_have_tabs: true,
            ..Default::default()
        }
    }

    fn tab_hover_cursor_icon(&self) -> egui::CursorIcon {
        egui::CursorIcon::Default
    }

    fn tab_bar_height(&self, _: &egui::Style) -> f32 {
        30.0
    }

    fn tab_title_spacing(&self, _: &Visuals) -> f32 {
        8.0
    }

    fn gap_width(&self, _: &egui::Style) -> f32 {
        3.0
    }

    fn min_size(&self) -> f32 {
        140.0
    }

    fn tab_bar_color(&self, visuals: &Visuals) -> Color32 {
        palette(visuals).frame
    }

    fn tab_bg_color(
        &self,
        visuals: &Visuals,
        _: &Tiles<Pane>,
        _: TileId,
        state: &TabState,
    ) -> Color32 {
        if state.active {
            palette(visuals).pane
        } else {
            Color32::TRANSPARENT
        }
    }

    fn tab_text_color(
        &self,
        visuals: &Visuals,
        _: &Tiles<Pane>,
        _: TileId,
        state: &TabState,
    ) -> Color32 {
        if state.active {
            palette(visuals).text
        } else {
            palette(visuals).weak
        }
    }

    fn tab_outline_stroke(&self, _: &Visuals, _: &Tiles<Pane>, _: TileId, _: &TabState) -> Stroke {
        Stroke::NONE
    }

    fn tab_bar_hline_stroke(&self, _: &Visuals) -> Stroke {
        Stroke::NONE
    }

    fn resize_stroke(&self, style: &egui::Style, state: egui_tiles::ResizeState) -> Stroke {
        let colours = palette(&style.visuals);
        Stroke::new(
            3.0,
            if state == egui_tiles::ResizeState::Idle {
                colours.frame
            } else {
                colours.accent
            },
        )
    }
}
