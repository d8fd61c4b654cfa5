//! The form for attaching to somebody else's broker or to an exchange, or for opening a database.

mod database;
mod exchange;

use std::sync::Arc;

use database::DatabaseForm;
use eframe::egui::{Button, Grid, RichText, ScrollArea, Ui};
use exchange::ExchangeForm;
use mads_core::discovery::Room;
use mads_core::keys::KeyFolder;
use mads_core::recording::Database;
use mads_core::source::{Address, Source};
use mads_core::text::{self, excerpt};

use crate::cli::KeyFlags;
use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, PasswordUse, SessionIntent};
use crate::gui::model::preferences::SavedConnection;
use crate::gui::model::session::{Reached, Session};
use crate::gui::model::sources::{ExchangeList, Rooms};

#[derive(Clone, Copy)]
pub struct ConnectInputs<'a> {
    pub saved: &'a [SavedConnection],
    pub rooms: &'a Rooms,
    pub exchanges: Option<&'a ExchangeList>,
    pub stored_runs: Option<&'a Arc<Reached>>,
    /// Its settings may name a logger's database.
    pub session: Option<&'a Session>,
    /// They give the usual key folder.
    pub keys: &'a KeyFlags,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Broker,
    Exchange,
    Database,
}

#[derive(Default)]
pub struct ConnectForm {
    kind: Kind,
    database: DatabaseForm,
    exchange: ExchangeForm,
    address: String,
    is_encrypted: bool,
    is_narrowed: bool,
    watched: String,
    /// The folder, our key's name, the broker's and an editor's. An empty one means the default.
    keys: [String; 4],
}

impl ConnectForm {
    pub fn ui(&mut self, ui: &mut Ui, inputs: ConnectInputs<'_>, intents: &mut Vec<Intent>) {
        let before = self.kind;
        let has_new_runs = self.database.take_new_runs(inputs.stored_runs);
        if has_new_runs {
            self.kind = Kind::Database;
        }
        let kinds = [
            (Kind::Broker, "MADS broker"),
            (Kind::Exchange, "RabbitMQ"),
            (Kind::Database, "MongoDB"),
        ];
        ui.horizontal(|ui| widgets::choice(ui, &mut self.kind, &kinds));
        match self.kind {
            Kind::Broker => self.broker_ui(ui, inputs, intents),
            Kind::Exchange => self.exchange.ui(ui, inputs.exchanges, intents),
            Kind::Database => self.database.ui(ui, inputs.session, intents),
        }
        // These forms are longer, and their buttons must be in view.
        if has_new_runs || (self.kind != before && self.kind != Kind::Broker) {
            ui.scroll_to_cursor(None);
        }
        match remembered_ui(ui, inputs.saved, intents) {
            Some(chosen)
                if let Ok(Source::Exchange(exchange)) = chosen.address.parse()
                    && !chosen.is_password_stored =>
            {
                self.kind = Kind::Exchange;
                self.exchange = ExchangeForm::of(&exchange, &chosen.watched);
            }
            Some(chosen) if let Ok(database) = chosen.address.parse::<Database>() => {
                if database.user.is_some() && !chosen.is_password_stored {
                    self.kind = Kind::Database;
                    self.database.fill_in(database);
                } else {
                    let open = SessionIntent::OpenDatabase(database.into(), PasswordUse::AsBefore);
                    intents.push(open.into());
                }
            }
            chosen => intents.extend(chosen.map(|it| SessionIntent::Attach(it.clone()).into())),
        }
    }

    fn broker_ui(&mut self, ui: &mut Ui, inputs: ConnectInputs<'_>, intents: &mut Vec<Intent>) {
        let default_folder = inputs.keys.folder().path().display().to_string();
        let defaults = [&default_folder, "client", "broker", "none"];
        let address = self.address.parse::<Address>();
        let (is_asked, was_entered) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, address.is_ok(), "", "Connect").clicked(),
            |ui| {
                let hint = "host, host:port, room:NAME or sub://host:port";
                widgets::entered(&widgets::text_field(
                    ui,
                    &mut self.address,
                    "Broker address",
                    hint,
                    f32::INFINITY,
                ))
            },
        );
        if mads_core::amqp::Exchange::is_meant(&self.address) {
            widgets::hint(ui, "That is an exchange: choose RabbitMQ above.");
        } else if Database::is_meant(&self.address) {
            widgets::hint(ui, "That is a database: choose MongoDB above.");
        } else if let Err(error) = &address
            && !self.address.is_empty()
        {
            ui.label(
                RichText::new(error.to_string())
                    .small()
                    .color(ui.visuals().error_fg_color),
            );
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_encrypted, "The network is encrypted");
            ui.checkbox(&mut self.is_narrowed, "Watch some topics only")
                .on_hover_text(
                    "Watching everything makes publishers send even the topics that no agent reads",
                );
        });
        if self.is_narrowed {
            widgets::text_field(
                ui,
                &mut self.watched,
                "Topics to watch",
                "imu, lab/+/force",
                f32::INFINITY,
            );
        }
        if self.is_encrypted {
            Grid::new("keys").num_columns(2).show(ui, |ui| {
                let names = ["Key folder", "Our key", "Broker's key", "Editor's key"];
                for ((text, name), default) in self.keys.iter_mut().zip(names).zip(defaults) {
                    ui.weak(name);
                    widgets::text_field(
                        ui,
                        text,
                        &format!("{name} for connecting"),
                        default,
                        f32::INFINITY,
                    );
                    ui.end_row();
                }
            });
        }
        let mut chosen = if is_asked || was_entered {
            address.ok()
        } else {
            None
        };
        if let Some(room) = rooms_ui(ui, inputs.rooms) {
            self.address = format!("room:{}", room.name);
            // An encrypted room needs the keys filled in first.
            chosen =
                (self.is_encrypted || !room.encrypted).then(|| Address::Room(room.name.clone()));
            self.is_encrypted = room.encrypted;
        }
        if let Some(address) = chosen {
            let [folder, own, broker] = [0, 1, 2].map(|i| {
                Some(self.keys[i].trim())
                    .filter(|text| !text.is_empty())
                    .unwrap_or(defaults[i])
            });
            let keys = self.is_encrypted.then(|| {
                (
                    KeyFolder::new(widgets::typed_path(folder)),
                    own.to_owned(),
                    broker.to_owned(),
                )
            });
            let watched = if self.is_narrowed { &self.watched } else { "" };
            let watched = widgets::listed(watched).map(str::to_owned);
            intents.push(
                SessionIntent::Attach(SavedConnection {
                    watched: watched.collect(),
                    ..SavedConnection::new(address.to_string(), keys).with_editor_key(
                        Some(self.keys[3].trim().to_owned()).filter(|it| !it.is_empty()),
                    )
                })
                .into(),
            );
        }
    }
}

/// Returns the connection that was clicked.
fn remembered_ui<'a>(
    ui: &mut Ui,
    saved: &'a [SavedConnection],
    intents: &mut Vec<Intent>,
) -> Option<&'a SavedConnection> {
    saved.first()?;
    let mut chosen = None;
    ScrollArea::vertical()
        .id_salt("remembered")
        .max_height(96.0)
        .follow_focus(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for connection in saved {
                let address = &connection.address;
                let icon = if connection.keys.is_some() {
                    icons::LOCK
                } else {
                    icons::CLOCK_COUNTER_CLOCKWISE
                };
                let button = Button::new(widgets::with_icon(icon, address))
                    .frame_when_inactive(false)
                    .truncate();
                let button =
                    button.right_text(RichText::new(text::list(&connection.watched, 2)).weak());
                let (is_forgotten, is_chosen) = widgets::sides(
                    ui,
                    |ui| widgets::icon_button(ui, icons::X, &format!("Forget {address}")).clicked(),
                    |ui| {
                        ui.add_sized([ui.available_width(), widgets::ROW_HEIGHT], button)
                            .accessible_name(format!("Connect to {address}"))
                            .clicked()
                    },
                );
                intents
                    .extend(is_forgotten.then(|| SessionIntent::Forget(address.to_owned()).into()));
                chosen = chosen.or(is_chosen.then_some(connection));
            }
        });
    chosen
}

/// Returns the room that was clicked.
fn rooms_ui(ui: &mut Ui, rooms: &Rooms) -> Option<Room> {
    let rooms = match rooms.list() {
        Ok(rooms) if !rooms.is_empty() => rooms,
        Ok(_) => {
            widgets::hint(ui, "Listening for rooms on the local network. None so far.");
            return None;
        }
        Err(reason) => {
            widgets::hint(ui, format!("{reason}, so no rooms are listed."));
            return None;
        }
    };
    let mut clicked = None;
    ScrollArea::vertical()
        .id_salt("rooms")
        .max_height(130.0)
        .follow_focus(ui, |ui| {
            for room in rooms {
                let name = excerpt(&room.name, 24);
                let label = widgets::with_icon(
                    if room.encrypted {
                        icons::LOCK
                    } else {
                        icons::BROADCAST
                    },
                    &name,
                );
                let host =
                    RichText::new(format!("{} ({})", excerpt(&room.hostname, 20), room.ip)).weak();
                let button = Button::new(label)
                    .right_text(host)
                    .truncate()
                    .min_size([ui.available_width(), 0.0].into());
                if ui
                    .add(button)
                    .accessible_name(format!("Join room {name}"))
                    .clicked()
                {
                    clicked = Some(room);
                }
            }
        });
    clicked
}
