//! The form for binding to an exchange of a RabbitMQ server.

use eframe::egui::{Grid, RichText, ScrollArea, Ui};
use mads_core::amqp::Exchange;
use mads_core::simulation::{MANAGEMENT_EXCHANGE, RUN_PREFIX};
use mads_core::text::excerpt;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::{Intent, SessionIntent};
use crate::gui::model::sources::ExchangeList;

const MAX_LISTED: usize = 200;

/// An empty text stands for the hint that its field shows.
#[derive(Default)]
pub struct ExchangeForm {
    host: String,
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
}

impl ExchangeForm {
    /// For a remembered connection, which lacks only its password.
    pub fn of(exchange: &Exchange, bindings: &[String]) -> Self {
        let host = if exchange.host.contains(':') {
            format!("[{}]", exchange.host)
        } else {
            exchange.host.clone()
        };
        Self {
            host: format!("{host}:{}", exchange.port),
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
        let width = (ui.available_width() - 150.0) / 2.0;
        let mut was_entered = false;
        Grid::new("exchange").num_columns(4).show(ui, |ui| {
            let mut field = |ui: &mut Ui, name: &str, text: &mut String, hint: &str| {
                ui.weak(name);
                let edit = widgets::text_edit(text, hint, width)
                    .id_salt(name)
                    .password(name == "Password");
                was_entered |= widgets::entered(
                    &ui.add_sized([width, widgets::ROW_HEIGHT], edit)
                        .accessible_name(format!("{name} on RabbitMQ")),
                );
            };
            field(ui, "Host", &mut self.host, "localhost");
            field(ui, "Vhost", &mut self.vhost, "/");
            ui.end_row();
            field(ui, "User", &mut self.user, "guest");
            field(ui, "Password", &mut self.password, "guest");
            ui.end_row();
            field(ui, "Exchange", &mut self.name, MANAGEMENT_EXCHANGE);
            field(ui, "Bindings", &mut self.bindings, "#, or: Epoch, *.Load.#");
            ui.end_row();
            field(
                ui,
                "API",
                &mut self.management,
                if self.is_tls {
                    "https://HOST:15671"
                } else {
                    "http://HOST:15672"
                },
            );
            if self.is_tls {
                field(ui, "Own CA", &mut self.ca_file, "a PEM file, if any");
                ui.end_row();
            }
            if self.has_queue {
                field(ui, "Queue", &mut self.queue, "a name of your own");
            }
        });
        let picked = self
            .exchange()
            .ok()
            .and_then(|it| list_ui(ui, &it, list, intents));
        was_entered |= picked.is_some();
        self.name = picked.unwrap_or(std::mem::take(&mut self.name));
        let exchange = self.exchange();
        let (is_asked, ()) = widgets::sides(
            ui,
            |ui| widgets::button_if(ui, exchange.is_ok(), "", "Connect").clicked(),
            |ui| {
                ui.checkbox(&mut self.is_tls, "TLS");
                ui.checkbox(&mut self.has_queue, "Store and forward")
                    .on_hover_text("A durable queue keeps what is sent while you are away");
                ui.checkbox(&mut self.stores_password, "Remember the password")
                    .on_hover_text("In this system's key store, and nowhere else");
            },
        );
        match exchange {
            Ok(exchange) if is_asked || was_entered => {
                self.password.clear();
                intents.push(
                    SessionIntent::Bind {
                        exchange: Box::new(exchange),
                        bindings: widgets::listed(&self.bindings).map(str::to_owned).collect(),
                        stores_password: self.stores_password,
                    }
                    .into(),
                );
            }
            Ok(_) => {}
            Err(reason) => {
                ui.label(
                    RichText::new(format::capitalised(&reason))
                        .small()
                        .color(ui.visuals().error_fg_color),
                );
            }
        }
    }

    fn exchange(&self) -> Result<Exchange, String> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let address = format!(
            "amqp{}://{}?exchange={MANAGEMENT_EXCHANGE}",
            if self.is_tls { "s" } else { "" },
            given(&self.host).as_deref().unwrap_or("localhost")
        );
        let parsed: Option<Exchange> = address
            .parse()
            .ok()
            .filter(|_| !self.host.contains(['/', '@', '?']));
        let mut exchange = parsed
            .ok_or("the host is a name or an address, with :port if that is not the usual one")?;
        exchange.vhost = given(&self.vhost).unwrap_or(exchange.vhost);
        exchange.user = given(&self.user).unwrap_or(exchange.user);
        exchange.name = given(&self.name).unwrap_or(exchange.name);
        exchange.management = given(&self.management);
        exchange.ca_file = given(&self.ca_file)
            .filter(|_| self.is_tls)
            .map(|path| widgets::typed_path(&path));
        exchange.queue = self
            .has_queue
            .then(|| given(&self.queue).ok_or("store and forward needs a queue's name"))
            .transpose()?;
        // Reading it back checks every name.
        let mut exchange = exchange
            .to_string()
            .parse::<Exchange>()
            .map_err(|error| error.to_string())?;
        exchange.password = (!self.password.is_empty()).then(|| self.password.clone().into());
        Ok(exchange)
    }
}

/// Returns the exchange that was clicked. The server is asked only on request, since that sends
/// the password.
fn list_ui(
    ui: &mut Ui,
    exchange: &Exchange,
    list: Option<&ExchangeList>,
    intents: &mut Vec<Intent>,
) -> Option<String> {
    let list = list.filter(|it| it.account == exchange.account());
    ui.horizontal(|ui| {
        if widgets::button(ui, "", "List the exchanges")
            .on_hover_text("Asks the server's management API")
            .clicked()
        {
            intents.push(SessionIntent::ListExchanges(Box::new(exchange.clone())).into());
        }
        if list.is_some_and(|it| it.names.is_none()) {
            ui.spinner();
        }
    });
    let mut names = match list?.names.as_ref()? {
        Ok(names) => Vec::from_iter(names),
        Err(reason) => {
            ui.label(
                RichText::new(format::capitalised(reason) + ".")
                    .small()
                    .color(ui.visuals().error_fg_color),
            );
            return None;
        }
    };
    // The server's own exchanges are seldom wanted.
    names.sort_by_key(|name| name.starts_with("amq."));
    let area = ScrollArea::vertical()
        .id_salt("exchanges")
        .max_height(104.0)
        .min_scrolled_height(104.0);
    let mut picked = None;
    area.follow_focus(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for name in names.iter().take(MAX_LISTED) {
            let shown = excerpt(name, 50)
                + if name.starts_with(RUN_PREFIX) {
                    "  (a run)"
                } else {
                    ""
                };
            if widgets::list_item(ui, shown)
                .accessible_name(format!("Connect to the exchange {name}"))
                .clicked()
            {
                picked = Some((*name).clone());
            }
        }
        if names.len() > MAX_LISTED {
            widgets::hint(
                ui,
                format!(
                    "{} more are not listed. Type the name.",
                    names.len() - MAX_LISTED
                ),
            );
        }
    });
    picked
}
