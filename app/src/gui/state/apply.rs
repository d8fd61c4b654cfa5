//! The one place where actions take effect.

use std::ops::ControlFlow::{Break, Continue};

use eframe::egui::ViewportCommand;
use mads_core::Value;
use mads_core::broker::Command;
use mads_core::doctor::Examination;
use mads_core::store::Field;
use mads_core::topic::{self, Topic};
use mads_core::wire::{self, Encoding};

use super::{Dialog, Plots, Role, State};
use crate::gui::action::Action;
use crate::gui::dock::{Dock, Pane};

const MAX_NOTICES: usize = 3;

impl State {
    /// Carries out an action, or asks first if it could cost something.
    pub fn apply(&mut self, action: Action, dock: &mut Dock) {
        match self.question_about(action) {
            Break(question) => {
                self.is_opening = false;
                self.dialog = Some(Dialog::Question(Box::new(question)));
            }
            Continue(action) => self.carry_out(action, dock),
        }
    }

    fn carry_out(&mut self, action: Action, dock: &mut Dock) {
        match action {
            Action::Confirmed(action) => self.carry_out(*action, dock),
            Action::Sequence(actions) => actions
                .into_iter()
                .for_each(|action| self.apply(action, dock)),
            Action::ShowDialog(dialog) => self.dialog = dialog,
            Action::Answer(index) => {
                if let Some(Dialog::Question(question)) = self.dialog.take()
                    && let Some(answer) = question.answers.into_iter().nth(index)
                {
                    self.apply(answer.action, dock);
                }
            }
            Action::Notify(tone, text) => {
                log::info!(target: "notice", "{text}");
                self.notices.retain(|(_, shown)| *shown != text);
                self.notices
                    .drain(..self.notices.len().saturating_sub(MAX_NOTICES - 1));
                self.notices.push((tone, text));
            }
            Action::DismissNotice(text) => self.notices.retain(|(_, shown)| *shown != text),
            Action::ShowPane(pane) => dock.show(pane),
            Action::ResetLayout => *dock = Dock::default(),
            Action::SetTheme(theme) => self.remember(move |preferences| preferences.theme = theme),

            Action::Browse(purpose) => self.browse(purpose),
            Action::Picked(purpose, path) => self.use_path(purpose, path),
            Action::WriteFile {
                path,
                contents,
                may_replace,
            } => self.write_file(path, contents, may_replace),
            Action::StartDemo => self.prepare_demo(None),
            Action::Attach(address, keys) => self.prepare_attachment(address, keys),
            Action::Switch(next) => self.switch(next),
            Action::Begin(opening) => self.begin(*opening, dock),
            Action::NotOpened(reason) => {
                self.is_opening = false;
                self.carry_out(Action::error(reason), dock);
            }
            Action::Quit => {
                self.is_quitting = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
            Action::HandOver => self.hand_over(),

            Action::Broker(command) => self.command(command),
            Action::AllowListeningWidely => {
                self.change_memory(|memory| memory.may_listen_widely = true)
            }
            Action::NextUri => self
                .hosted_mut()
                .into_iter()
                .for_each(|hosted| hosted.uri_turns += 1),
            Action::RivalFound(uri) => self
                .hosted_mut()
                .into_iter()
                .for_each(|hosted| hosted.running_rival = Some(uri.clone())),
            Action::OverflowsSeen => self
                .hosted_mut()
                .into_iter()
                .for_each(|hosted| hosted.overflows_seen = hosted.status.counters.overflows),
            Action::OpenToNetwork(is_open) => self.open_to_network(is_open),
            Action::Control(command) => self.publish(topic::CONTROL, ("cmd", command.into())),
            Action::PauseLogger(pause) => {
                self.publish(topic::METADATA, ("pause", Value::Bool(pause)))
            }
            Action::RunDoctor => self.run_doctor(),
            Action::DoctorDone(number, checks) => {
                if let Some(session) = self
                    .session
                    .as_mut()
                    .filter(|session| session.number == number)
                {
                    (session.is_examining, session.checks) = (false, Some((self.now, checks)));
                }
            }
            Action::Keys(action) => self.manage_keys(action),

            Action::Edit(edit) => self.edit(edit),
            Action::Save(then) => self.save(then.map(|action| *action)),
            Action::Saved(text) => self.saved(text),
            Action::ChangedOnDisk(text) => {
                self.session
                    .iter_mut()
                    .for_each(|session| session.editor.follow_disk(&text));
                dock.show(Pane::Settings);
            }

            Action::DiscardDraft => self.discard_draft(),
            Action::Versions(versions) => {
                if let Some(hosted) = self.hosted_mut() {
                    hosted.versions = versions;
                }
            }
            Action::OpenSection(name) => {
                if let Some(session) = &mut self.session {
                    session.section = name;
                }
                dock.show(Pane::Settings);
            }

            Action::SelectTopic(topic) => {
                self.select(topic);
                dock.show(Pane::Message);
            }
            Action::TogglePlot(field) => {
                self.toggle_plot(field);
                dock.show(Pane::Plots);
            }
            Action::ClearPlots => {
                self.session
                    .iter_mut()
                    .for_each(|session| session.plots = Plots::default());
                self.store.track(Vec::new());
            }
        }
    }

    pub(super) fn command(&mut self, command: Command) {
        if let Command::SetRoom(room) = command.clone() {
            self.change_memory(move |memory| memory.room.clone_from(&room));
        }
        if let Some(hosted) = self.hosted() {
            hosted.broker.send(command);
        }
    }

    fn publish(&mut self, topic: &str, entry: (&str, Value)) {
        let served = self
            .hosted()
            .and_then(|hosted| hosted.status.served.as_ref());
        let Some(fps) = served.map(|settings| settings.timecode_fps()) else {
            return;
        };
        let mut payload = Value::object([entry]);
        wire::stamp(&mut payload, fps);
        self.command(Command::Publish(wire::encode(
            topic.as_bytes(),
            &payload,
            Encoding::Json,
        )));
    }

    pub(super) fn select(&mut self, topic: Topic) {
        if let Some(session) = &mut self.session {
            self.store.inspect(session.source.clone(), topic.clone());
            session.selected = Some(topic);
        }
    }

    pub(super) fn toggle_plot(&mut self, field: Field) {
        if let Some(session) = &mut self.session {
            session.plots.toggle(field);
            self.store.track(session.plots.fields().cloned().collect());
        }
    }

    fn run_doctor(&mut self) {
        let Some(session) = self
            .session
            .as_mut()
            .filter(|session| !session.is_examining)
        else {
            return;
        };
        let mut examination = Examination::default();
        examination.prefix = self.args.keys.prefix();
        examination.listen_for_rooms = !self.args.broker.no_discovery;
        match &session.role {
            Role::Hosted(hosted) => {
                examination.settings_path = Some(hosted.memory.path.clone());
                examination.listen_for_rooms &= !hosted.is_demo();
                // The broker's own key is among those that it lets in.
                examination.keys = (hosted.memory.encryption())
                    .map(|own| (own.folder, own.key_name.clone(), own.key_name));
            }
            Role::Attached(attached) => {
                examination.address = Some(attached.address.clone());
                examination.keys = attached.keys.clone();
            }
        }
        session.is_examining = true;
        let number: u64 = session.number;
        self.jobs.run_aside("doctor", move || {
            Some(Action::DoctorDone(number, examination.run()))
        });
    }
}
