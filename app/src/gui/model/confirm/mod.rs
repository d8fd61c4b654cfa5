//! What the window asks before it does something that could cost messages, edits or privacy.

mod controls;
mod encryption;
mod facts;
mod plan;
#[cfg(test)]
mod tests;

pub use facts::Facts;
use mads_core::broker::Command;
use mads_core::health::Instruction;
use mads_core::settings::{Exposure, Role};
use mads_core::text::counted;
use mads_core::topic::CONTROL;

use crate::gui::model::broker::lockout_warning;
use crate::gui::model::intent::{
    Answer, BrokerIntent, ControlsIntent, Intent, OpeningId, Outgoing, PlotsIntent, PublishIntent,
    Question, RecordingIntent, SecurityIntent, SessionIntent, SettingsIntent, ShellIntent,
    SignalsIntent, SourcesIntent, TabsIntent,
};
use crate::gui::model::layout::tab_label;

const OPENING_UP: &str = "Let other computers connect?";

const STAYING_LOCAL: &str = "Only this computer";

const HOW_TO_STAY_LOCAL: &str = "If all your agents run here, choose Only this computer. That changes those addresses in the file to 127.0.0.1.";

/// The question that an intent raises, if it raises one.
pub fn question(facts: &Facts<'_>, intent: &Intent) -> Option<Question> {
    let ask = |title: &str, paragraphs: &[String], label| {
        with_one_answer(title, paragraphs.into(), label, vec![intent.clone()])
    };
    if let Some(question) = plan::about_commands(facts, intent) {
        return Some(question);
    }
    match intent {
        Intent::Plots(PlotsIntent::AllowControl(control)) => {
            controls::about_allowing(control, intent)
        }
        Intent::Controls(ControlsIntent::Use(control, _)) => controls::about_using(control, intent),
        Intent::Shell(ShellIntent::Quit) => about_quitting(facts),
        Intent::Session(SessionIntent::Leave) => leaving(
            "Leave this network?",
            cost_of_leaving(facts),
            intent.clone(),
        ),
        Intent::Session(SessionIntent::Switch { to, .. }) => about_switching(facts, *to),
        Intent::Broker(BrokerIntent::Command(Command::Start | Command::Relaunch)) => {
            let mut question = about_launching(facts, facts.unconsented, intent)?;
            // That answer saves the draft, which must not carry edits that nobody has reviewed.
            if facts.unconsented.is_some() && !facts.has_edits {
                offer_staying_local(&mut question, SettingsIntent::OpenToNetwork(false).into());
            }
            Some(question)
        }
        Intent::Settings(SettingsIntent::OpenToNetwork(is_open)) => {
            let needs_consent = *is_open && !facts.may_listen_widely;
            let draft = if needs_consent { facts.draft } else { None };
            let opened = draft.and_then(|draft| draft.with_broker_host("*").ok());
            about_launching(
                facts,
                opened.and_then(|it| Exposure::of(&it, "broker")).as_ref(),
                intent,
            )
        }
        Intent::Settings(SettingsIntent::Commit(review)) => {
            let mut question = ask("Save these changes?", &review.effects, "Save and serve")?;
            plan::offer_restart(&mut question, facts, review);
            Some(Question {
                diff: review.diff.clone(),
                ..question
            })
        }
        Intent::Broker(BrokerIntent::Command(Command::Stop)) => {
            let effect =
                "Nothing passes between agents until it starts again, and messages may be lost.";
            let mut costs = about_agents(facts, effect);
            costs.extend(plan::about_processes(facts));
            ask("Stop the broker?", &costs, "Stop now")
        }
        Intent::Broker(BrokerIntent::TellAll(instruction)) => {
            let effect = match instruction {
                Instruction::Restart => "Each starts again, with the settings as they are now.",
                Instruction::Shutdown => {
                    "Each ends, and has to be started again on its own computer."
                }
                Instruction::Info => "Each publishes its settings on the topic info.",
            };
            ask(
                &format!("Send {} to every agent?", instruction.name()),
                &[format!(
                    "Every agent that accepts remote control gets it. {effect}"
                )],
                "Send to all",
            )
        }
        Intent::Broker(BrokerIntent::Command(Command::Tell(Instruction::Shutdown, _))) => {
            let text = "It ends, and has to be started again on its own computer.";
            ask("Stop this agent?", &[text.into()], "Stop it now")
        }
        Intent::Security(SecurityIntent::Encrypt(true)) => ask(
            "Turn on encryption?",
            &encryption::consequences(facts),
            "Encrypt",
        ),
        Intent::Security(SecurityIntent::Encrypt(false)) => {
            let text = "Anybody who can reach the broker can then read and send every message. \
                        Agents started with --crypto can no longer connect.";
            ask("Turn off encryption?", &[text.into()], "Stop encrypting")
        }
        Intent::Security(SecurityIntent::Revoke(key)) => {
            let name = &key.name;
            let text = format!(
                "Whoever uses it is disconnected, and cannot connect again. Its file is renamed \
                 {name}.pub.revoked."
            );
            let is_ours = facts
                .route
                .is_some_and(|(route, _)| route.keys.contains(&key.key));
            let lockout =
                is_ours.then(|| "This window uses that key, and is locked out at once.".to_owned());
            ask(
                &format!("Revoke the key {name}?"),
                &Vec::from_iter(lockout.into_iter().chain([text])),
                "Revoke now",
            )
        }
        Intent::Publish(PublishIntent::Send(Outgoing { topic, .. }))
            if topic.starts_with(CONTROL) =>
        {
            ask(
                &format!("Publish on {topic:?}?"),
                &[controls::REMOTE_CONTROL.into()],
                "Send to all",
            )
        }
        Intent::Plots(PlotsIntent::Tabs(TabsIntent::Close(name)))
            if facts.dashboards.contains(&name.as_str()) =>
        {
            ask(
                &format!("Close the dashboard {}?", tab_label(name)),
                &["Its plots are removed, and that cannot be undone.".into()],
                "Close it",
            )
        }
        Intent::Recording(RecordingIntent::Replay { .. }) => {
            let text = "Agents cannot tell its messages from live ones, and will act on them. Its \
                        commands and agent events are left out, and so are the topics that your \
                        controls send on.";
            ask("Publish this recording?", &[text.into()], "Publish now")
        }
        Intent::Signals(SignalsIntent::Remove(name)) => ask(
            &format!("Remove the signal {name}?"),
            &["It is taken out of the file of signals.".into()],
            "Remove it",
        ),
        Intent::Signals(SignalsIntent::RemoveAlarm(name)) => ask(
            &format!("Remove the alarm {name}?"),
            &["Its history and its recordings stay.".into()],
            "Remove it",
        ),
        Intent::Sources(SourcesIntent::Clear(_)) => {
            let text = "This source's messages and plotted points are forgotten. The plots stay, \
                        and so does any recording.";
            ask("Clear the history?", &[text.into()], "Clear now")
        }
        Intent::Sources(SourcesIntent::Close(id)) => {
            let (_, file) = facts.recordings.iter().find(|(source, _)| *source == id)?;
            ask(
                "Close this source?",
                &[ending_a_recording(file)],
                "Close now",
            )
        }
        _ => None,
    }
}

fn about_quitting(facts: &Facts<'_>) -> Option<Question> {
    let quit = vec![
        SettingsIntent::DiscardDraft.into(),
        ShellIntent::Quit.into(),
    ];
    let mut question = with_one_answer(
        "Quit MADS Studio?",
        cost_of_leaving(facts),
        "Quit now",
        quit,
    )?;
    let has_processes = plan::about_processes(facts).is_some();
    let is_in_use = facts.connected_agents > 0 || has_processes || facts.alarms > 0;
    let has_agents = !facts.is_demo && !facts.runs_elsewhere && is_in_use;
    if facts.has_edits {
        // If agents are connected, a second question about them follows the save.
        question.answers.push(Answer {
            label: "Save and quit",
            intents: vec![SettingsIntent::SaveAndQuit.into()],
        });
    } else if has_agents && facts.runs_as_its_file_says {
        let offer = "mads-broker can take over with no window, after a short gap. This window \
                     takes the network back when it opens the file again.";
        question
            .paragraphs
            .push(match (has_processes, facts.alarms) {
                (true, 0) => format!("{offer} The processes then go on running."),
                (true, _) => {
                    format!("{offer} The processes and the broker's alarms go on meanwhile.")
                }
                (false, 0) => offer.to_owned(),
                (false, _) => format!("{offer} The broker's alarms go on meanwhile."),
            });
        question.answers.push(Answer {
            label: "Hand over and quit",
            intents: vec![SessionIntent::HandOver.into()],
        });
    } else if has_agents {
        let reason = "mads-broker cannot take over, because the file is not what this broker runs \
                      with. Correct it, or relaunch, first.";
        question.paragraphs.push(reason.to_owned());
    }
    Some(question)
}

fn about_switching(facts: &Facts<'_>, to: OpeningId) -> Option<Question> {
    let (_, risks) = facts.next.filter(|(id, _)| *id == to)?;
    let mut title = "Leave this network?";
    let mut paragraphs = cost_of_leaving(facts);
    if let Some(problem) = &risks.doubt {
        title = "Serve it without encryption?";
        paragraphs.push(format!(
            "{problem} So it is not known whether this file was served encrypted. To encrypt from \
             the first moment, start with --crypto and --keys_dir."
        ));
    }
    if let Some(exposure) = &risks.exposure {
        title = OPENING_UP;
        paragraphs.extend(describe(exposure, risks.is_encrypted));
    }
    let switch = SessionIntent::Switch {
        to,
        may_listen_widely: risks.exposure.is_some(),
    };
    let mut question = leaving(title, paragraphs, switch.into())?;
    // Opening it would record that it is not encrypted, so a doubt leaves no such choice.
    if risks.exposure.is_some() && risks.doubt.is_none() {
        let intents = vec![
            SettingsIntent::DiscardDraft.into(),
            SessionIntent::EditOnly(to).into(),
        ];
        question.answers.insert(
            0,
            Answer {
                label: "Edit without serving",
                intents,
            },
        );
    }
    if risks.exposure.is_some() {
        offer_staying_local(&mut question, SessionIntent::KeepLocal(to).into());
    }
    Some(question)
}

/// The answer goes just before the likeliest.
fn offer_staying_local(question: &mut Question, intent: Intent) {
    question.paragraphs.push(HOW_TO_STAY_LOCAL.to_owned());
    let answer = Answer {
        label: STAYING_LOCAL,
        intents: vec![intent],
    };
    question.answers.insert(question.answers.len() - 1, answer);
}

/// `exposure` is what the launch would open that the user has not agreed to.
fn about_launching(
    facts: &Facts<'_>,
    exposure: Option<&Exposure>,
    intent: &Intent,
) -> Option<Question> {
    let effect = "Connections stay open, unless their address or their encryption changes.";
    let mut agents = about_agents(facts, effect);
    let stranding = |(role, old, new): &(Role, u16, u16)| {
        format!(
            "The port for {role}s moves from {old} to {new}. Running agents go on trying {old}, \
             so each must be restarted."
        )
    };
    if facts.connected_agents > 0 {
        agents.extend(facts.moving_ports.iter().map(stranding));
    }
    agents.extend(
        facts
            .route
            .and_then(|(route, served)| route.obstacle_in(served))
            .as_deref()
            .map(lockout_warning),
    );
    let Some(exposure) = exposure else {
        return with_one_answer(
            "Relaunch the broker?",
            agents,
            "Relaunch now",
            vec![intent.clone()],
        );
    };
    let paragraphs = [describe(exposure, facts.is_encrypted), agents].concat();
    with_one_answer(
        OPENING_UP,
        paragraphs,
        "Continue",
        vec![Command::AllowListeningWidely.into(), intent.clone()],
    )
}

/// A yes to leaving is a yes to losing the edits, so they do not come back at the next start.
fn leaving(title: &str, paragraphs: Vec<String>, intent: Intent) -> Option<Question> {
    with_one_answer(
        title,
        paragraphs,
        "Continue",
        vec![SettingsIntent::DiscardDraft.into(), intent],
    )
}

/// With nothing to say there is no question.
fn with_one_answer(
    title: &str,
    paragraphs: Vec<String>,
    label: &'static str,
    intents: Vec<Intent>,
) -> Option<Question> {
    (!paragraphs.is_empty()).then(|| Question {
        title: title.to_owned(),
        paragraphs,
        diff: Vec::new(),
        answers: vec![Answer { label, intents }],
    })
}

fn cost_of_leaving(facts: &Facts<'_>) -> Vec<String> {
    let mut costs = Vec::new();
    if !facts.is_demo && !facts.runs_elsewhere {
        costs = about_agents(facts, "Without the broker, nothing passes between agents.");
        costs.extend(plan::about_processes(facts));
    }
    if facts.alarms > 0 && !facts.is_demo {
        costs.push(format!(
            "This window watches {}, and nothing else does.",
            counted(facts.alarms, "alarm")
        ));
    }
    if let Some(title) = &facts.trial {
        costs.push(format!(
            "{title} is still running. Leaving does not stop it."
        ));
    }
    if facts.has_edits {
        costs.push("The settings have edits that are not saved.".into());
    }
    costs.extend(
        facts
            .recordings
            .iter()
            .map(|(_, file)| ending_a_recording(file)),
    );
    costs.extend(
        facts
            .tasks
            .iter()
            .map(|title| format!("{title} is not finished.")),
    );
    costs
}

/// A paragraph, if any agent is connected.
fn about_agents(facts: &Facts<'_>, effect: &str) -> Vec<String> {
    match facts.connected_agents {
        0 => Vec::new(),
        1 => vec![format!("1 agent is connected. {effect}")],
        count => vec![format!(
            "{} are connected. {effect}",
            counted(count, "agent")
        )],
    }
}

fn ending_a_recording(file: &str) -> String {
    format!("This ends the recording {file}, which keeps all that has come so far.")
}

fn describe(exposure: &Exposure, is_encrypted: bool) -> Vec<String> {
    let addresses: Vec<String> = exposure.addresses.iter().map(ToString::to_string).collect();
    let who = if is_encrypted {
        "Anybody on the network who has a known key"
    } else {
        "Anybody on the network"
    };
    let mut paragraphs = vec![format!(
        "This file makes the broker listen on {}. {who} can then read the whole file, and read \
         and send every message.",
        addresses.join(", ")
    )];
    if exposure.is_editable {
        paragraphs.push(
            "Whoever has the edit password or an editor's key can change the file, and so run \
             code on the agents."
                .into(),
        );
    }
    if !exposure.attachments.is_empty() {
        let line = |(agent, path): &(String, String)| format!("\n•  {path}  (to {agent})");
        let files: String = exposure.attachments.iter().map(line).collect();
        paragraphs.push(format!("It also hands out these files:{files}"));
    }
    paragraphs
}
