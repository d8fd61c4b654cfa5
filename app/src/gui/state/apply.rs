//! The one place where actions take effect.

use std::ops::ControlFlow::{Break, Continue};

use eframe::egui::ViewportCommand;
use mads_core::broker::Command;
use mads_core::health::Examination;
use mads_core::wire::Encoding;
use mads_core::{Value, topic};

use super::{Dialog, State};
use crate::gui::action::Action;
use crate::gui::board::Change;
use crate::gui::dock::{Dock, Pane};
use crate::gui::theme::Tone;

impl State {
    /// Carries out an action, or asks first if it could cost something.
    pub fn apply(&mut self, action: Action, dock: &mut Dock) {
        match self.question_about(action) {
            Break(question) => {
                self.is_opening = false;
                // The taskbar can ask a window to close that nobody sees.
                if self.context.input(|input| input.viewport().minimized) == Some(true) {
                    self.context
                        .send_viewport_cmd(ViewportCommand::Minimized(false));
                    self.context.send_viewport_cmd(ViewportCommand::Focus);
                }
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
            Action::Notify(tone, text) => self.notify(tone, text),
            Action::DismissNotice(text) => self.notices.retain(|(_, shown)| *shown != text),
            Action::ShowPane(pane) => dock.show(pane),
            Action::Cue(cue) => {
                dock.show(cue.pane());
                self.next_cue = Some(cue);
            }
            Action::ResetLayout => *dock = Dock::default(),
            Action::SetTheme(theme) => self.remember(move |preferences| preferences.theme = theme),

            Action::Browse(purpose) => self.browse(purpose),
            Action::Picked(purpose, path) => self.use_path(purpose, path),
            Action::Write {
                output,
                path,
                if_exists,
            } => self.write(output, path, if_exists),
            Action::Installed(files) => self.installed = files,
            Action::StartDemo => self.prepare_demo(None),
            Action::Attach(connection) => self.prepare_attachment(connection),
            Action::Bind {
                exchange,
                bindings,
                stores_password,
            } => self.bind(*exchange, bindings, stores_password),
            Action::Forget(address) => self.forget(address),
            Action::Opened(opening) => self.take_in(*opening, dock),
            Action::Switch(next) => self.switch(next),
            Action::Begin(opening) => self.begin(*opening, dock),
            Action::NotOpened(reason) => {
                self.is_opening = false;
                reason
                    .into_iter()
                    .for_each(|reason| self.notify(Tone::Error, reason));
            }
            Action::Quit => {
                self.is_quitting = true;
                self.context.send_viewport_cmd(ViewportCommand::Close);
            }
            Action::HandOver => self.hand_over(),

            Action::Broker(command) => self.command(command),
            Action::AllowListeningWidely => {
                self.change_memory(|memory| memory.may_listen_widely = true);
                self.command(Command::AllowListeningWidely)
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
            Action::Control(command) => self.tell_agents(topic::CONTROL, ("cmd", command.into())),
            Action::PauseLogger(pause) => {
                self.tell_agents(topic::METADATA, ("pause", Value::Bool(pause)))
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

            Action::Select(selected) => {
                self.session
                    .iter_mut()
                    .for_each(|session| session.selected = Some(selected.clone()));
                dock.show(Pane::Message);
            }
            Action::Previewed(decoded) => self.show_preview(decoded),
            Action::Published(what) => {
                self.session
                    .iter_mut()
                    .for_each(|session| session.published = Some((what.clone(), self.now)));
            }
            Action::Source(id, action) => self.manage_source(id, action),
            Action::SetHistoryMib(mib) => {
                self.remember(move |preferences| preferences.history_mib = Some(mib));
                self.store.set_budget(self.preferences.history_bytes());
            }
            Action::Plots(change) => {
                if matches!(change, Change::Add(..)) {
                    dock.show(Pane::Plots);
                }
                self.change_plots(change);
            }
            Action::UseBoard(board) => {
                self.use_board(*board);
                dock.show(Pane::Plots);
            }
            Action::Photograph(area) => self.photograph(area),
            Action::Cancel(progress) => progress.cancel.cancel(),
        }
    }

    pub(super) fn command(&mut self, command: Command) {
        if let Command::SetRoom(room) = command.clone() {
            self.change_memory(move |memory| memory.room.clone_from(&room));
        }
        let now: f64 = self.uptime;
        if let Some(hosted) = self.hosted_mut() {
            if command == Command::Relaunch {
                hosted.relaunched_at = now;
            }
            let _ = hosted.broker.command(command);
        }
    }

    fn tell_agents(&mut self, topic: &str, entry: (&str, Value)) {
        self.publish_here(topic, Value::object([entry]), Encoding::Json);
    }

    fn run_doctor(&mut self) {
        let Some(session) = self
            .session
            .as_mut()
            .filter(|session| !session.is_examining)
        else {
            return;
        };
        let mut examination = Examination {
            prefix: self.args.keys.own.prefix(),
            listen_for_rooms: !self.args.broker.no_discovery,
            ..Examination::default()
        };
        if let Some(hosted) = session.hosted() {
            examination.prefix = hosted.memory.prefix();
            examination.settings_path = Some(hosted.memory.path.clone());
            examination.listen_for_rooms &= !hosted.is_demo();
            examination.keys = hosted.memory.client_keys();
        } else if let Some(bound) = session.sources.first().and_then(|source| source.bound()) {
            examination.exchange = Some(bound.exchange.clone());
        } else if let Some(attached) = session.attached() {
            examination.address = Some(attached.address.clone());
            examination.keys =
                (attached.saved.keys.clone()).map(|keys| (keys.folder(), keys.own, keys.broker));
        }
        session.is_examining = true;
        let number: u64 = session.number;
        self.jobs.run_aside("doctor", move || {
            Some(Action::DoctorDone(number, examination.run()))
        });
    }
}
