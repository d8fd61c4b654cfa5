//! The Plots page: the tree of topics and signals, the plots, and the details of the selection.

mod axes;
mod chart;
mod dashboard;
mod drag;
mod forms;
mod gestures;
mod legend;
mod menus;
mod message;
mod previews;
mod publish;
mod report;
mod scene;
mod short_name;
mod source;
mod stack;
mod tiles;
mod tree;

use dashboard::PlotsView;
pub use drag::dragged_ui;
use eframe::egui::Ui;
pub use forms::{AlarmForm, SignalForm, condition_ui, note_ui, report_form_ui};
use mads_core::admin::Contact;
use mads_core::store::SourceId;
pub use menus::exports::table_exports;
use message::MessageView;
pub use previews::overview_ui;
use publish::{PublishInputs, PublishView};
pub use report::save_report;
pub use tiles::view_kinds;
use tree::TreeView;

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane};
use crate::gui::model::session::Session;
use crate::gui::parts::contact::ContactView;
use crate::gui::parts::page::{PageInputs, PageView};
use crate::gui::parts::rerun;

#[derive(Default)]
pub struct PlotsPage {
    /// The one that a narrow page shows.
    front: Column,
    /// There is none while that column is closed.
    details: Option<Details>,
    /// The source whose row was clicked last.
    source: Option<SourceId>,
    has_offered_sign_in: bool,
    tree: TreeView,
    plots: PlotsView,
    message: MessageView,
    publish: PublishView,
    contact: ContactView,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Column {
    Tree,
    #[default]
    Plots,
    Details,
}

#[derive(Clone, Copy, PartialEq)]
enum Details {
    Message,
    Publish,
    Source,
}

impl PageView for PlotsPage {
    fn label(&self, _: &Session) -> Option<(&'static str, &'static str)> {
        Some((icons::CHART_LINE, "Plots"))
    }

    fn reveal(&mut self, pane: Pane) {
        match pane {
            Pane::Message => self.open(Details::Message),
            Pane::Publish => self.open(Details::Publish),
            Pane::Sources => self.open(Details::Source),
            Pane::Topics | Pane::Signals => self.front = Column::Tree,
            _ => self.front = Column::Plots,
        }
    }

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let contact = &inputs.session.broker.contact;
        if matches!(contact, Contact::NeedsPassword { .. }) && !self.has_offered_sign_in {
            self.has_offered_sign_in = true;
            self.details.get_or_insert(Details::Source);
        }
        if inputs.session.plots.is_locked {
            return widgets::centre_panel(ui, |ui| self.plots_ui(ui, inputs, intents));
        }
        let width = ui.available_width();
        if width < widgets::NARROW_PAGE {
            return widgets::centre_panel(ui, |ui| self.narrow_ui(ui, inputs, intents));
        }
        let tree_width = (width * 0.2).clamp(205.0, 380.0);
        widgets::left_panel(ui, "tree", tree_width, |ui| {
            self.tree_ui(ui, inputs, intents)
        });
        if self.details.is_some() {
            let details_width = (width * 0.25).clamp(285.0, 440.0);
            widgets::right_panel(ui, "details", details_width, |ui| {
                self.details_ui(ui, inputs, intents)
            });
        }
        widgets::centre_panel(ui, |ui| self.plots_ui(ui, inputs, intents));
    }
}

impl PlotsPage {
    fn open(&mut self, details: Details) {
        self.details = Some(details);
        self.front = Column::Details;
    }

    fn narrow_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let columns = [
            (Column::Tree, "Topics"),
            (Column::Plots, "Plots"),
            (Column::Details, "Details"),
        ];
        widgets::tabs(ui, &mut self.front, &columns);
        let column = self.front;
        ui.push_id(column as u8, |ui| match column {
            Column::Tree => self.tree_ui(ui, inputs, intents),
            Column::Plots => self.plots_ui(ui, inputs, intents),
            Column::Details => self.details_ui(ui, inputs, intents),
        });
    }

    fn tree_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        inputs.begin_pane(ui, Pane::Topics);
        inputs.begin_pane(ui, Pane::Signals);
        let shown_source = match self.details {
            Some(Details::Source) => self.shown_source(inputs.session),
            _ => None,
        };
        if let Some(clicked) = self
            .tree
            .ui(ui, inputs.session, shown_source.as_ref(), intents)
        {
            self.source = Some(clicked);
            self.open(Details::Source);
        }
    }

    fn plots_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        inputs.begin_pane(ui, Pane::Plots);
        self.plots
            .ui(ui, inputs.session.plots_inputs(), inputs.command, intents);
        let plots = &inputs.session.plots;
        if plots.layout().plots.is_empty() && !plots.is_locked {
            rerun::offer_ui(ui, inputs.session, intents);
        }
    }

    fn details_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            message,
            plots,
            publish,
            sources,
            ..
        } = inputs.session;
        match self.details_tabs_ui(ui, inputs.session) {
            Details::Message => {
                inputs.begin_pane(ui, Pane::Message);
                let peers = &broker.status.peers;
                self.message
                    .ui(ui, message, sources, plots.layout(), peers, intents);
            }
            Details::Publish => {
                inputs.begin_pane(ui, Pane::Publish);
                let inputs = PublishInputs {
                    model: publish,
                    broker,
                    sources,
                    selected: message.selected(),
                    saved: &inputs.preferences.messages,
                };
                self.publish.ui(ui, inputs, intents);
            }
            Details::Source => {
                inputs.begin_pane(ui, Pane::Sources);
                if let Some(id) = self.shown_source(inputs.session) {
                    source::source_ui(ui, &id, inputs, &mut self.contact, intents);
                }
            }
        }
    }

    fn details_tabs_ui(&mut self, ui: &mut Ui, session: &Session) -> Details {
        let mut tabs = vec![(Details::Message, "Message")];
        if session.has_pane(Pane::Publish) {
            tabs.push((Details::Publish, "Publish"));
        }
        tabs.push((Details::Source, "Source"));
        let mut details = self.details.unwrap_or(Details::Message);
        let (close, ()) = widgets::sides(
            ui,
            |ui| widgets::icon_button(ui, icons::X, "Hide this column"),
            |ui| widgets::tabs(ui, &mut details, &tabs),
        );
        self.details = Some(details);
        if close.clicked() {
            self.details = None;
            self.front = Column::Plots;
        }
        details
    }

    /// The one that was clicked, or else that of the selected topic, or else the first.
    fn shown_source(&self, session: &Session) -> Option<SourceId> {
        let sources = &session.sources;
        let selected = session.message.selected().map(|it| &it.source);
        let mut wanted = self.source.iter().chain(selected);
        let source = wanted.find_map(|id| sources.get(id)).or(sources.first())?;
        Some(source.id.clone())
    }
}
