//! The dialog that offers a Python agent for a section.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Frame, Label, RichText, ScrollArea, TextFormat, TextStyle, Ui};
use mads_core::python_agent::{INSTALL_COMMAND, KeyFiles, PythonAgent, Surroundings};
use mads_core::settings::{Addresses, Endpoint, Settings};
use mads_core::source::Address;
use mads_core::text::excerpt;

use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{FileIntent, Intent};
use crate::gui::model::session::Session;

/// What the dialog needs above and below the code.
const ROOM_AROUND_CODE: f32 = 265.0;
const CONFIRMATION_SECONDS: f64 = 1.5;

pub fn python_agent_ui(ui: &mut Ui, name: &str, session: &Session, chosen: &mut Vec<Intent>) {
    ui.heading(format!("A Python agent for {}", excerpt(name, 40)));
    let keys = key_files(session);
    let agent = match offer(name, keys.as_ref(), session) {
        Ok(agent) => agent,
        Err(obstacle) => {
            widgets::statement(ui, Tone::Warning, &obstacle);
            return widgets::dialog_buttons(ui, |_| {});
        }
    };
    widgets::hint(ui, purpose(&agent));
    let mut room = ui.ctx().content_rect().height() - ROOM_AROUND_CODE;
    let before_notes = ui.cursor().top();
    if let Some(warning) = unsaved_warning(name, session) {
        widgets::statement(ui, Tone::Warning, warning);
    }
    if let Some(keys) = &keys {
        widgets::statement(ui, Tone::Info, &keys_note(keys));
    }
    room -= ui.cursor().top() - before_notes;
    code_ui(ui, &agent.text, room.clamp(80.0, 520.0));
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        command_ui(ui, "Install once", INSTALL_COMMAND, "Copy the pip command");
        let start = format!("python {}", agent.file_name);
        command_ui(ui, "Then run", &start, "Copy the start command");
    });
    ui.horizontal(|ui| widgets::right_aligned(ui, |ui| buttons_ui(ui, agent, chosen)));
}

/// The agent, or why there is none.
fn offer(name: &str, keys: Option<&KeyFiles>, session: &Session) -> Result<PythonAgent, String> {
    let draft = &session.settings.draft;
    let settings = draft
        .settings()
        .map_err(|error| format!("Mend mads.ini first: {error}"))?;
    let around = Surroundings {
        settings,
        routing: draft.routing(),
        uri: &settings_uri(settings, session)?,
        keys,
        peers: &session.broker.status.peers,
    };
    PythonAgent::new(name, around).ok_or("mads.ini has no such agent.".to_owned())
}

fn settings_uri(settings: &Settings, session: &Session) -> Result<Endpoint, String> {
    let broker = &session.broker;
    let joined = || {
        let network = session.sources.first()?.connection.as_ref()?.network()?;
        Some(network.uri().clone())
    };
    let known = match &broker.address {
        Some(Address::Uri(uri)) => Some(uri.clone()),
        Some(_) => joined(),
        None => broker.shown_uri().map(|shown| shown.uri.clone()),
    };
    if let Some(uri) = known {
        return Ok(uri);
    }
    // A broker that is not running will listen where its section says.
    let addresses = Addresses::of(settings, &broker.status.section)
        .map_err(|error| format!("Mend mads.ini first: {error}"))?;
    Ok(addresses.settings.seen_from_here())
}

fn key_files(session: &Session) -> Option<KeyFiles> {
    let Some(keys) = session.broker.key_folder() else {
        let keys = session.sources.first()?.attached()?.saved.keys.clone()?;
        return Some(KeyFiles {
            folder: keys.folder,
            client: keys.own,
            broker: keys.broker,
        });
    };
    let pairs = session.security.listing.pairs.iter().map(String::as_str);
    let clients = pairs.filter(|name| *name != keys.key_name);
    let client = clients.min_by_key(|name| *name != "client");
    session.broker.is_encrypted().then(|| KeyFiles {
        folder: keys.folder.path().to_owned(),
        client: client.unwrap_or("client").to_owned(),
        broker: keys.key_name.clone(),
    })
}

fn purpose(agent: &PythonAgent) -> String {
    let work = if agent.measures && agent.subscribes {
        "It publishes what measure() returns, once in each period, and gives each message that it \
         receives to handle()."
    } else if agent.measures {
        "It publishes what measure() returns, once in each period."
    } else if agent.publishes {
        "It gives each message that it receives to handle(), and publishes what that returns."
    } else {
        "It gives each message that it receives to handle()."
    };
    format!("{work} Put your own code there.")
}

fn unsaved_warning(name: &str, session: &Session) -> Option<&'static str> {
    let served = session.broker.status.served.as_ref()?;
    let edited = session.settings.draft.settings().ok()?;
    match served.get(&[name]) {
        None => Some("This section is not saved yet. Save mads.ini before you start the agent."),
        section if section != edited.get(&[name]) => {
            Some("This section has unsaved edits. The agent gets them once you save mads.ini.")
        }
        _ => None,
    }
}

fn keys_note(KeyFiles { client, broker, .. }: &KeyFiles) -> String {
    format!(
        "The broker is encrypted, so the folder in KEYS must hold {client}.key, {client}.pub and \
         {broker}.pub. Security, on the Broker page, makes keys for a client."
    )
}

fn code_ui(ui: &mut Ui, code: &str, height: f32) {
    let colours = palette(ui.visuals());
    let frame = Frame::new()
        .fill(colours.well)
        .stroke((1.0, colours.line))
        .corner_radius(6)
        .inner_margin(10);
    let area = ScrollArea::both()
        .id_salt("python")
        .auto_shrink(false)
        .max_height(height)
        .min_scrolled_height(height);
    frame.show(ui, |ui| {
        area.show(ui, |ui| {
            ui.add(Label::new(coloured(ui, code)).extend().selectable(true))
        })
    });
}

/// Colours whole lines: explanations, and the heads of functions.
fn coloured(ui: &Ui, code: &str) -> LayoutJob {
    let colours = palette(ui.visuals());
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job = LayoutJob::default();
    for line in code.split_inclusive('\n') {
        let begins_with = |starts: [&str; 2]| starts.iter().any(|it| line.trim().starts_with(it));
        let colour = if begins_with(["#", "\"\"\""]) {
            colours.good
        } else if begins_with(["def ", "class "]) {
            colours.accent
        } else {
            colours.text
        };
        job.append(line, 0.0, TextFormat::simple(font.clone(), colour));
    }
    job
}

fn command_ui(ui: &mut Ui, title: &str, command: &str, button_name: &str) {
    ui.horizontal(|ui| {
        widgets::column(ui, 80.0, |ui| ui.weak(title));
        widgets::copy_button(ui, command, button_name);
        widgets::cell(ui, RichText::new(command).monospace());
    });
}

/// From the right.
fn buttons_ui(ui: &mut Ui, agent: PythonAgent, chosen: &mut Vec<Intent>) {
    let id = ui.scope_id().with("copied at");
    let now = ui.input(|input| input.time);
    if widgets::primary_button(ui, true, icons::COPY, "Copy").clicked() {
        ui.ctx().copy_text(agent.text.clone());
        ui.data_mut(|data| data.insert_temp(id, now));
    }
    if widgets::button(ui, icons::FLOPPY_DISK, "Save…").clicked() {
        chosen.push(FileIntent::save_text(&agent.file_name, agent.text).into());
    }
    if ui.button("Close").clicked() {
        ui.close();
    }
    let copied_at: Option<f64> = ui.data(|data| data.get_temp(id));
    if copied_at.is_some_and(|at| now - at < CONFIRMATION_SECONDS) {
        ui.colored_label(Tone::Good.colour(ui.visuals()), "Copied");
        ui.ctx().request_repaint_after_secs(0.3);
    }
}
