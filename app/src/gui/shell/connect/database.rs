//! The form for opening a MongoDB database, and the list of a LogWriter's runs.

use std::sync::Arc;

use eframe::egui::{Button, Grid, RichText, ScrollArea, Ui};
use mads_core::recording::{Database, StoredRun};
use mads_core::text::{counted, excerpt};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, PasswordUse, SessionIntent};
use crate::gui::model::session::{Reached, Session};
use crate::units;

const USUAL_ADDRESS: &str = "localhost/mads";
const RUNS_HEIGHT: f32 = 165.0;

#[derive(Default)]
pub struct DatabaseForm {
    address: String,
    user: String,
    password: String,
    stores_password: bool,
    listed: Option<Arc<Reached>>,
}

impl DatabaseForm {
    /// Returns whether a list of runs has come since the last call.
    pub fn take_new_runs(&mut self, latest: Option<&Arc<Reached>>) -> bool {
        let is_new = |latest: &&Arc<Reached>| {
            self.listed
                .as_ref()
                .is_none_or(|it| !Arc::ptr_eq(it, latest))
        };
        let Some(latest) = latest.filter(is_new) else {
            return false;
        };
        self.fill_in(latest.database.clone());
        self.listed = Some(latest.clone());
        true
    }

    /// With all but its password.
    pub fn fill_in(&mut self, mut database: Database) {
        self.user = database.user.take().unwrap_or_default();
        self.address = database.to_string();
    }

    pub fn ui(&mut self, ui: &mut Ui, session: Option<&Session>, intents: &mut Vec<Intent>) {
        let database = self.database();
        let (is_clicked, mut was_entered) = widgets::sides(
            ui,
            |ui| {
                widgets::button_if(ui, database.is_ok(), "", "Open")
                    .accessible_name("Open the database")
                    .clicked()
            },
            |ui| {
                let hint = "localhost/mads, or mongodb://host:port/database";
                let field = widgets::text_field(
                    ui,
                    &mut self.address,
                    "Database address",
                    hint,
                    f32::INFINITY,
                );
                widgets::entered(&field)
            },
        );
        was_entered |= self.login_ui(ui);
        match database {
            Ok(database) if is_clicked || was_entered => self.open(database, intents),
            Ok(_) => {}
            Err(reason) => widgets::error_text(ui, &reason),
        }
        for database in session.map(Session::logger_databases).unwrap_or_default() {
            let label = format!("The logger's database: {}", database.short_name());
            let item = widgets::list_item(ui, widgets::with_icon(icons::HARD_DRIVES, &label));
            if item.accessible_name(label).clicked() {
                intents.push(
                    SessionIntent::OpenDatabase(database.into(), PasswordUse::AsBefore).into(),
                );
            }
        }
        if let Some(listed) = &self.listed {
            runs_ui(ui, listed, intents);
        }
    }

    /// Returns whether Enter was pressed in a field.
    fn login_ui(&mut self, ui: &mut Ui) -> bool {
        let width = (ui.available_width() - 113.0) / 2.0;
        let mut was_entered = false;
        Grid::new("database")
            .num_columns(4)
            .min_col_width(0.0)
            .show(ui, |ui| {
                for (name, text) in [("User", &mut self.user), ("Password", &mut self.password)] {
                    ui.weak(name);
                    let edit = widgets::text_edit(text, "none", width)
                        .id_salt(name)
                        .password(name == "Password");
                    let field = ui.add_sized([width, widgets::ROW_HEIGHT], edit);
                    was_entered |=
                        widgets::entered(&field.accessible_name(format!("{name} on MongoDB")));
                }
            });
        ui.checkbox(&mut self.stores_password, "Remember the password")
            .on_hover_text("In this system's key store, and nowhere else");
        was_entered
    }

    fn open(&mut self, database: Database, intents: &mut Vec<Intent>) {
        let password_use = match database.password {
            None => PasswordUse::AsBefore,
            Some(_) if self.stores_password => PasswordUse::Store,
            Some(_) => PasswordUse::Once,
        };
        // A pasted address may have had the password in it.
        self.fill_in(database.clone());
        self.password.clear();
        intents.push(SessionIntent::OpenDatabase(database.into(), password_use).into());
    }

    fn database(&self) -> Result<Database, String> {
        let address = match self.address.trim() {
            "" => format!("mongodb://{USUAL_ADDRESS}"),
            whole if whole.contains("://") => whole.to_owned(),
            short => format!("mongodb://{short}"),
        };
        let mut database = address
            .parse::<Database>()
            .map_err(|it| format!("That is {it}."))?;
        if database.user.is_none() && !self.user.trim().is_empty() {
            database.user = Some(self.user.trim().to_owned());
        }
        if !self.password.is_empty() {
            database.password = Some(self.password.clone().into());
        }
        Ok(database)
    }
}

fn runs_ui(ui: &mut Ui, listed: &Reached, intents: &mut Vec<Intent>) {
    let count = counted(listed.runs.len(), "run");
    widgets::hint(
        ui,
        format!("{} has {count}. Choose one:", listed.database.short_name()),
    );
    let area = ScrollArea::vertical()
        .id_salt("stored runs")
        .min_scrolled_height(RUNS_HEIGHT)
        .max_height(RUNS_HEIGHT);
    area.show_rows(ui, widgets::ROW_HEIGHT, listed.runs.len(), |ui, places| {
        for run in &listed.runs[places] {
            if run_ui(ui, run) {
                let mut database = listed.database.clone();
                database.simulation = Some(run.id.clone());
                intents.push(SessionIntent::OpenRecording(database.into()).into());
            }
        }
    });
}

/// Returns whether it was clicked.
fn run_ui(ui: &mut Ui, run: &StoredRun) -> bool {
    let name = excerpt(
        if run.name.is_empty() {
            &run.id
        } else {
            &run.name
        },
        80,
    );
    let epochs = run.epochs.map(|it| counted(it.max(0) as usize, "epoch"));
    let start = run
        .started_at
        .map(|it| units::local_time(it, "%Y-%m-%d %H:%M"));
    let details = Vec::from_iter(epochs.into_iter().chain(start)).join(" · ");
    let button = Button::new(&name)
        .right_text(RichText::new(details).weak())
        .truncate();
    ui.add_sized([ui.available_width(), widgets::ROW_HEIGHT], button)
        .accessible_name(format!("Open the run {name}"))
        .on_hover_text(format!("{}\n{}", excerpt(&run.id, 80), run.description).trim_end())
        .clicked()
}
