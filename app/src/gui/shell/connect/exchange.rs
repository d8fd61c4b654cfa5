//! The form for binding to an exchange of a RabbitMQ server.

use std::net::Ipv6Addr;
use std::num::NonZeroU16;

use eframe::egui::{Grid, Popup, PopupCloseBehavior, Response, ScrollArea, Ui};
use mads_core::amqp::Exchange;
use mads_core::simulation::{MANAGEMENT_EXCHANGE, RUN_PREFIX};
use mads_core::text::excerpt;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, SessionIntent};
use crate::gui::model::sources::ExchangeList;

const MAX_LISTED: usize = 200;

/// An empty text stands for the hint that its field shows.
#[derive(Default)]
pub struct ExchangeForm {
    host: String,
    port: String,
    vhost: String,
    user: String,
    password: String,
    name: String,
    bindings: String,
    management: String,
    is_tls: bool,
    ca_file: String,
    has_queue: bool,
    queue: String,
    stores_password: bool,
    is_list_open: bool,
}

impl ExchangeForm {
    /// For a remembered connection, which lacks only its password.
    pub fn of(exchange: &Exchange, bindings: &[String]) -> Self {
        Self {
            host: exchange.host.clone(),
            port: exchange.port.to_string(),
            vhost: exchange.vhost.clone(),
            user: exchange.user.clone(),
            name: exchange.name.clone(),
            bindings: bindings.join(", "),
            management: exchange.management.clone().unwrap_or_default(),
            is_tls: exchange.is_tls,
            ca_file: exchange
                .ca_file
                .as_ref()
                .map(|path| path.display().to_string())
                .unwrap_or_default(),
            has_queue: exchange.queue.is_some(),
            queue: exchange.queue.clone().unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, list: Option<&ExchangeList>, intents: &mut Vec<Intent>) {
        let was_entered = self.fields_ui(ui);
        ui.horizontal_wrapped(|ui| {
            ui.checkbox(&mut self.is_tls, "TLS");
            ui.checkbox(&mut self.has_queue, "Store and forward")
                .on_hover_text("A durable queue keeps what is sent while you are away");
            ui.checkbox(&mut self.stores_password, "Remember the password")
                .on_hover_text("In this system's key store, and nowhere else");
        });
        let exchange = self.exchange();
        let list = list.filter(|list| {
            exchange
                .as_ref()
                .is_ok_and(|it| it.account() == list.account)
        });
        let (connect, ask) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, exchange.is_ok(), "", "Connect"),
            |ui| {
                let ask = widgets::button_if(ui, exchange.is_ok(), "", "List the exchanges");
                if list.is_some_and(|it| it.names.is_none()) {
                    ui.spinner();
                }
                ask.on_hover_text("Asks the server's management API")
            },
        );
        let exchange = match exchange {
            Ok(exchange) => exchange,
            Err(reason) => return widgets::error_text(ui, &reason),
        };
        if was_entered || connect.clicked() {
            self.connect(exchange, intents);
        } else if ask.clicked() {
            // The server is asked only on request, since that sends the password.
            self.is_list_open = true;
            intents.push(SessionIntent::ListExchanges(Box::new(exchange)).into());
        } else if let Some(names) = list.and_then(|it| it.names.as_ref()) {
            match names {
                Ok(names) => self.pick_ui(&ask, names, intents),
                Err(reason) => widgets::error_text(ui, &format!("{reason}.")),
            }
        }
    }

    fn pick_ui(&mut self, button: &Response, names: &[String], intents: &mut Vec<Intent>) {
        if let Some(name) = list_ui(button, names, &mut self.is_list_open) {
            self.name = name;
            if let Ok(exchange) = self.exchange() {
                self.connect(exchange, intents);
            }
        }
    }

    fn connect(&mut self, exchange: Exchange, intents: &mut Vec<Intent>) {
        self.password.clear();
        let bind = SessionIntent::Bind {
            exchange: Box::new(exchange),
            bindings: widgets::listed(&self.bindings).map(str::to_owned).collect(),
            stores_password: self.stores_password,
        };
        intents.push(bind.into());
    }

    /// Returns whether Enter was pressed in one.
    fn fields_ui(&mut self, ui: &mut Ui) -> bool {
        let width = (ui.available_width() - 150.0) / 2.0;
        let (usual_port, usual_api) = if self.is_tls {
            ("5671", "https://HOST:15671")
        } else {
            ("5672", "http://HOST:15672")
        };
        let mut was_entered = false;
        let mut field = |ui: &mut Ui, name: &str, text: &mut String, hint: &str| {
            ui.weak(name);
            let edit = widgets::text_edit(text, hint, width)
                .id_salt(name)
                .password(name == "Password");
            let field = ui.add_sized([width, widgets::ROW_HEIGHT], edit);
            was_entered |= widgets::entered(&field.accessible_name(format!("{name} on RabbitMQ")));
        };
        Grid::new("exchange").num_columns(4).show(ui, |ui| {
            field(ui, "Host", &mut self.host, "localhost");
            field(ui, "Port", &mut self.port, usual_port);
            ui.end_row();
            field(ui, "User", &mut self.user, "guest");
            field(ui, "Password", &mut self.password, "guest");
            ui.end_row();
            field(ui, "Exchange", &mut self.name, MANAGEMENT_EXCHANGE);
            field(ui, "Bindings", &mut self.bindings, "#, or: Epoch, *.Load.#");
            ui.end_row();
            field(ui, "Vhost", &mut self.vhost, "/");
            field(ui, "API", &mut self.management, usual_api);
            ui.end_row();
            if self.is_tls {
                field(ui, "Own CA", &mut self.ca_file, "a PEM file, if any");
            }
            if self.has_queue {
                field(ui, "Queue", &mut self.queue, "a name of your own");
            }
        });
        was_entered
    }

    /// The host and the port, as in an address. A host may be pasted with its port.
    fn server(&self) -> Result<String, String> {
        let host = given(&self.host).unwrap_or("localhost".to_owned());
        let mut server = match host.parse::<Ipv6Addr>() {
            Ok(_) => format!("[{host}]"),
            Err(_) => host,
        };
        if let Some(port) = given(&self.port) {
            let port: NonZeroU16 = port
                .parse()
                .map_err(|_| "the port is a number from 1 to 65535")?;
            if server.contains(':') && !server.ends_with(']') {
                return Err("the port is given twice: take it out of the host".to_owned());
            }
            server += &format!(":{port}");
        }
        Ok(server)
    }

    fn exchange(&self) -> Result<Exchange, String> {
        const NO_HOST: &str = "the host is a name or an address, such as rig or 192.168.1.5";
        let server = self.server()?;
        if server.contains(['/', '@', '?']) {
            return Err(NO_HOST.to_owned());
        }
        let scheme = if self.is_tls { "amqps" } else { "amqp" };
        let address = format!("{scheme}://{server}?exchange={MANAGEMENT_EXCHANGE}");
        let mut exchange: Exchange = address.parse().map_err(|_| NO_HOST)?;
        exchange.vhost = given(&self.vhost).unwrap_or(exchange.vhost);
        exchange.user = given(&self.user).unwrap_or(exchange.user);
        exchange.name = given(&self.name).unwrap_or(exchange.name);
        exchange.management = given(&self.management);
        if self.is_tls {
            exchange.ca_file = given(&self.ca_file).map(|path| widgets::typed_path(&path));
        }
        if self.has_queue {
            exchange.queue =
                Some(given(&self.queue).ok_or("store and forward needs a queue's name")?);
        }
        // Reading it back checks every name.
        let mut exchange = exchange
            .to_string()
            .parse::<Exchange>()
            .map_err(|error| error.to_string())?;
        exchange.password = (!self.password.is_empty()).then(|| self.password.clone().into());
        Ok(exchange)
    }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// Returns the exchange that was clicked. The list lies over the form, so that nothing moves.
fn list_ui(button: &Response, names: &[String], is_open: &mut bool) -> Option<String> {
    let mut names = Vec::from_iter(names);
    // The server's own exchanges are seldom wanted.
    names.sort_by_key(|name| name.starts_with("amq."));
    let popup = Popup::from_response(button)
        .open_bool(is_open)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let shown = popup.show(|ui| {
        ui.set_width(320.0);
        let area = ScrollArea::vertical().max_height(200.0);
        area.follow_focus(ui, |ui| names_ui(ui, &names)).inner
    });
    shown?.inner
}

fn names_ui(ui: &mut Ui, names: &[&String]) -> Option<String> {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Truncate);
    let mut picked = None;
    for &name in names.iter().take(MAX_LISTED) {
        let mut shown = excerpt(name, 50);
        if name.starts_with(RUN_PREFIX) {
            shown += "  (a run)";
        }
        let item = widgets::list_item(ui, shown);
        if item
            .accessible_name(format!("Connect to the exchange {name}"))
            .clicked()
        {
            picked = Some(name.clone());
            ui.close();
        }
    }
    if names.is_empty() {
        widgets::hint(ui, "This virtual host has no topic exchange.");
    } else if names.len() > MAX_LISTED {
        let more = names.len() - MAX_LISTED;
        widgets::hint(ui, format!("{more} more are not listed. Type the name."));
    }
    picked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_its_own_field_or_follows_the_host() {
        for (host, port, expected) in [
            ("", "", "localhost 5672"),
            ("rig", " 5673 ", "rig 5673"),
            ("rig:5674", "", "rig 5674"),
            ("::1", "5675", "::1 5675"),
            ("[::1]", "5675", "::1 5675"),
            ("rig:5674", "5673", "the port is given twice"),
            ("rig", "0", "the port is a number"),
            ("rig", "70000", "the port is a number"),
            ("me@rig", "", "the host is a name"),
        ] {
            let form = ExchangeForm {
                host: host.to_owned(),
                port: port.to_owned(),
                ..ExchangeForm::default()
            };
            let found = match form.exchange() {
                Ok(exchange) => format!("{} {}", exchange.host, exchange.port),
                Err(reason) => reason,
            };
            assert!(found.starts_with(expected), "{host} {port}: {found}");
        }
    }
}
