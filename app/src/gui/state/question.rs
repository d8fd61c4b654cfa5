//! What the window asks before it does something that could cost messages, edits or privacy.

use std::ops::ControlFlow::{self, Break, Continue};

use mads_core::broker::Command;
use mads_core::settings::{Exposure, Settings};
use mads_core::text::counted;
use mads_core::topic::CONTROL;

use super::saving::with_hosts;
use super::{DiffLine, Hosted, OpenSource, Opening, State, review};
use crate::gui::action::{Action, KeyAction, PlaybackAction, SourceAction};
use crate::gui::format;

#[derive(Debug)]
pub struct Question {
    pub title: String,
    pub paragraphs: Vec<String>,
    /// What a save would change.
    pub diff: Vec<DiffLine>,
    /// The likeliest last. Cancel is always offered too.
    pub answers: Vec<Answer>,
}

#[derive(Debug)]
pub struct Answer {
    pub label: &'static str,
    pub action: Action,
}

impl State {
    /// The question that an action raises, or the action again if it raises none.
    pub(super) fn question_about(&self, action: Action) -> ControlFlow<Question, Action> {
        let agents: Option<String> = self.hosted().and_then(connected);
        let about_agents = |effect: &str| {
            agents
                .iter()
                .map(|agents| format!("{agents}. {effect}"))
                .collect()
        };
        let (title, paragraphs, label): (String, Vec<String>, &str) = match &action {
            Action::Quit => return self.about_quitting(),
            Action::Save(_) => return self.about_saving(action),
            Action::Switch(_) => return self.about_switching(action),
            Action::Broker(Command::Start | Command::Relaunch) => {
                return self.about_starting(action);
            }
            Action::OpenToNetwork(is_open) => return self.about_opening(*is_open),
            Action::Broker(Command::Stop) => (
                "Stop the broker?".into(),
                about_agents(
                    "Nothing passes between agents until it starts again, and messages may be \
                     lost.",
                ),
                "Stop now",
            ),
            Action::Keys(KeyAction::Encrypt(true)) => (
                "Turn on encryption?".into(),
                about_agents(
                    "The broker restarts, and agents stay out until they are started with \
                     --crypto and a key that it knows.",
                ),
                "Encrypt",
            ),
            Action::Keys(KeyAction::Encrypt(false)) => (
                "Turn off encryption?".into(),
                vec![
                    "Anybody who can reach the broker can then read and send every message. \
                     Agents started with --crypto can no longer connect."
                        .into(),
                ],
                "Stop encrypting",
            ),
            Action::Keys(KeyAction::Revoke(key)) => (
                format!("Revoke the key {}?", key.name),
                vec![format!(
                    "Whoever uses it is disconnected and stays out. Its file is renamed \
                     {}.pub.revoked.",
                    key.name
                )],
                "Revoke now",
            ),
            Action::Control(command) => (
                format!("Send {command} to every agent?"),
                vec![format!(
                    "A control command has no addressee: every agent that takes remote control \
                     gets it. {}",
                    effect_of(command)
                )],
                "Send to all",
            ),
            Action::Source(_, SourceAction::Publish { topic, .. }) if topic.starts_with(CONTROL) => (
                format!("Publish on {topic:?}?"),
                vec!["Every agent that takes remote control gets this topic, and may restart or end.".into()],
                "Send to all",
            ),
            Action::Source(_, SourceAction::Playback(PlaybackAction::Replay { .. })) => (
                "Publish this recording?".into(),
                vec!["Agents cannot tell its messages from live ones, and will act on them. Its commands and agent events are left out.".into()],
                "Publish now",
            ),
            Action::Source(_, SourceAction::Clear) => (
                "Clear the history?".into(),
                vec!["This source's messages and plotted points are forgotten. The plots stay, and so does any recording.".into()],
                "Clear now",
            ),
            Action::Source(id, SourceAction::Close) => {
                let source = self.session.as_ref().and_then(|session| session.source(id));
                ("Close this source?".into(), source.and_then(being_recorded).into_iter().collect(), "Close now")
            }
            _ => return Continue(action),
        };
        ask(title, paragraphs, label, action)
    }

    fn about_quitting(&self) -> ControlFlow<Question, Action> {
        let asked = ask(
            "Quit MADS Studio?".into(),
            self.cost_of_leaving(),
            "Quit now",
            Action::Quit,
        );
        asked.map_break(discarding_edits).map_break(|mut question| {
            let has_agents: bool = (self.hosted())
                .is_some_and(|hosted| !hosted.is_demo() && hosted.connected_agents() > 0);
            if self.has_edits_to_lose() {
                // With agents connected, that leads to the question about them.
                let action = Action::Save(Some(Box::new(Action::Quit))).confirmed();
                question.answers.push(Answer {
                    label: "Save and quit",
                    action,
                });
            } else if has_agents && !self.hosted().is_some_and(Hosted::runs_as_its_file_says) {
                let reason = "mads-broker cannot take over, because the file is not what this \
                              broker runs with. Mend it, or relaunch, first.";
                question.paragraphs.push(reason.to_owned());
            } else if has_agents {
                let offer = "mads-broker can take over with no window, after a short gap. It runs \
                             until you end that program.";
                question.paragraphs.push(offer.to_owned());
                question.answers.push(Answer {
                    label: "Hand over and quit",
                    action: Action::HandOver,
                });
            }
            question
        })
    }

    fn about_switching(&self, action: Action) -> ControlFlow<Question, Action> {
        let mut paragraphs: Vec<String> = self.cost_of_leaving();
        let Action::Switch(mut next) = action else {
            return Continue(action);
        };
        let mut title: &str = "Leave this network?";
        if let Some(Opening::Host {
            doubt: Some(problem),
            memory,
            ..
        }) = next.as_deref()
            && !memory.encrypted
        {
            paragraphs.push(format!(
                "{problem} So it is not known whether this file was served encrypted. To encrypt \
                 from the first moment, start with --crypto and --keys_dir."
            ));
            title = "Serve it without encryption?";
        }
        if let Some(Opening::Host { text, memory, .. }) = next.as_deref_mut()
            && !memory.may_listen_widely
            && let Some(exposure) = exposure(text)
        {
            // This is remembered only if the session begins, which takes a yes.
            memory.may_listen_widely = true;
            paragraphs.extend(describe(&exposure, memory.encrypted));
            title = "Let other computers connect?";
        }
        ask(title.into(), paragraphs, "Continue", Action::Switch(next)).map_break(discarding_edits)
    }

    /// A draft that cannot be saved goes on, to be refused with the reason.
    fn about_saving(&self, action: Action) -> ControlFlow<Question, Action> {
        let Some((session, hosted)) = self.session.as_ref().zip(self.hosted()) else {
            return Continue(action);
        };
        let editor = &session.editor;
        let Some(draft) = editor
            .settings()
            .ok()
            .filter(|_| editor.is_unsaved() && !editor.has_conflict())
        else {
            return Continue(action);
        };
        let agents = hosted.agent_names();
        let effects: Vec<String> = review::effects(editor.saved(), draft, &Vec::from_iter(agents));
        let asked = ask(
            "Save these changes?".into(),
            effects,
            "Save and serve",
            action,
        );
        asked.map_break(|question| Question {
            diff: review::diff(editor.saved(), editor.text()),
            ..question
        })
    }

    fn about_starting(&self, action: Action) -> ControlFlow<Question, Action> {
        let exposure = self
            .session
            .as_ref()
            .and_then(|session| exposure(session.editor.saved()));
        self.about_relaunch(exposure, action)
    }

    fn about_opening(&self, is_open: bool) -> ControlFlow<Question, Action> {
        let settings = self
            .session
            .as_ref()
            .and_then(|session| session.editor.settings().ok());
        let opened = settings
            .filter(|_| is_open)
            .and_then(|settings| with_hosts(settings, "*").ok());
        let exposure = opened.and_then(|opened| Exposure::of(&opened, "broker"));
        self.about_relaunch(exposure, Action::OpenToNetwork(is_open))
    }

    /// `exposure` is what the broker would offer afterwards.
    fn about_relaunch(
        &self,
        exposure: Option<Exposure>,
        action: Action,
    ) -> ControlFlow<Question, Action> {
        let Some(hosted) = self.hosted() else {
            return Continue(action);
        };
        let effect = "Agents reconnect by themselves if their addresses stay the same. Messages \
                      on their way may be lost.";
        let mut paragraphs: Vec<String> =
            Vec::from_iter(connected(hosted).map(|agents| format!("{agents}. {effect}")));
        let Some(exposure) = exposure.filter(|_| !hosted.memory.may_listen_widely) else {
            return ask(
                "Relaunch the broker?".into(),
                paragraphs,
                "Relaunch now",
                action,
            );
        };
        paragraphs.splice(..0, describe(&exposure, hosted.memory.encrypted));
        let allowed = Action::Sequence(vec![Action::AllowListeningWidely, action.confirmed()]);
        ask(
            "Let other computers connect?".into(),
            paragraphs,
            "Continue",
            allowed,
        )
    }

    fn cost_of_leaving(&self) -> Vec<String> {
        let agents: Option<String> = self
            .hosted()
            .filter(|hosted| !hosted.is_demo())
            .and_then(connected);
        let edits: Option<String> = self
            .has_edits_to_lose()
            .then(|| "The settings have edits that are not saved.".into());
        let agents = agents
            .map(|agents| format!("{agents}. Without the broker, nothing passes between agents."));
        let sources = self.session.iter().flat_map(|session| &session.sources);
        let tasks = self
            .tasks
            .running()
            .filter(|task| !task.progress.cancel.is_cancelled());
        (agents.into_iter().chain(edits))
            .chain(sources.filter_map(being_recorded))
            .chain(tasks.map(|task| format!("{} is not finished.", task.title)))
            .collect()
    }

    fn has_edits_to_lose(&self) -> bool {
        self.session
            .as_ref()
            .is_some_and(|session| session.editor.is_unsaved())
    }
}

/// With nothing to say there is no question.
fn ask(
    title: String,
    paragraphs: Vec<String>,
    label: &'static str,
    action: Action,
) -> ControlFlow<Question, Action> {
    if paragraphs.is_empty() {
        return Continue(action);
    }
    let answers: Vec<Answer> = vec![Answer {
        label,
        action: action.confirmed(),
    }];
    Break(Question {
        title,
        paragraphs,
        diff: Vec::new(),
        answers,
    })
}

/// A yes to leaving is a yes to losing the edits, so they do not come back at the next start.
fn discarding_edits(mut question: Question) -> Question {
    let discarding = |answer: Answer| Answer {
        action: Action::Sequence(vec![Action::DiscardDraft, answer.action]),
        ..answer
    };
    question.answers = question.answers.into_iter().map(discarding).collect();
    question
}

fn connected(hosted: &Hosted) -> Option<String> {
    match hosted.connected_agents() {
        0 => None,
        1 => Some("1 agent is connected".to_owned()),
        count => Some(format!("{} are connected", counted(count, "agent"))),
    }
}

fn being_recorded(source: &OpenSource) -> Option<String> {
    let name: String = format::file_name(&source.recorder.as_ref()?.path);
    Some(format!(
        "This ends the recording {name}, which keeps all that has come so far."
    ))
}

fn effect_of(command: &str) -> &'static str {
    match command {
        "restart" => "Each starts again, with the settings as they are now.",
        "shutdown" => "Each ends, and has to be started again on its own computer.",
        _ => "Each publishes its settings on the topic info.",
    }
}

fn exposure(text: &str) -> Option<Exposure> {
    Exposure::of(&Settings::parse(text).ok()?, "broker")
}

fn describe(exposure: &Exposure, is_encrypted: bool) -> Vec<String> {
    let addresses: Vec<String> = exposure.addresses.iter().map(ToString::to_string).collect();
    let who: &str = if is_encrypted {
        "Anybody on the network who has a known key"
    } else {
        "Anybody on the network"
    };
    let mut paragraphs: Vec<String> = vec![format!(
        "This file makes the broker listen on {}. {who} can then read the whole file, and read \
         and send every message.",
        addresses.join(", ")
    )];
    if !exposure.attachments.is_empty() {
        let files = exposure
            .attachments
            .iter()
            .map(|(agent, path)| format!("\n•  {path}  (to {agent})"));
        paragraphs.push(format!(
            "It also hands out these files:{}",
            files.collect::<String>()
        ));
    }
    paragraphs
}
