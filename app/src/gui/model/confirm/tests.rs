use mads_core::Value;
use mads_core::settings::{Settings, loopback_sections};
use mads_core::wire::Encoding;

use super::*;
use crate::gui::model::layout::Control;
use crate::gui::model::session::Risks;

/// The title, and the labels of the answers.
#[track_caller]
fn check(facts: &Facts<'_>, intent: impl Into<Intent>, expected: &str) {
    let summary = question(facts, &intent.into()).map(|question| {
        let labels: Vec<&str> = question.answers.iter().map(|it| it.label).collect();
        format!("{} {}", question.title, labels.join(" / "))
    });
    assert_eq!(summary.unwrap_or_default(), expected);
}

fn agreed(facts: &Facts<'_>, intent: impl Into<Intent>) -> Vec<Intent> {
    question(facts, &intent.into())
        .unwrap()
        .answers
        .pop()
        .unwrap()
        .intents
}

fn busy() -> Facts<'static> {
    Facts {
        connected_agents: 2,
        runs_as_its_file_says: true,
        ..Facts::default()
    }
}

fn exposure() -> Exposure {
    Exposure {
        is_editable: false,
        addresses: vec!["tcp://*:9090".parse().unwrap()],
        attachments: Vec::new(),
    }
}

#[test]
fn what_costs_agents_is_asked_only_while_some_are_connected() {
    for (intent, expected) in [
        (Intent::from(Command::Stop), "Stop the broker? Stop now"),
        (
            Command::Relaunch.into(),
            "Relaunch the broker? Relaunch now",
        ),
        (Command::Pause.into(), ""),
        (
            SecurityIntent::Encrypt(true).into(),
            "Turn on encryption? Encrypt",
        ),
        (SessionIntent::Leave.into(), "Leave this network? Continue"),
        (
            ShellIntent::Quit.into(),
            "Quit MADS Studio? Quit now / Hand over and quit",
        ),
    ] {
        check(&busy(), intent.clone(), expected);
        check(&Facts::default(), intent, "");
    }
}

#[test]
fn what_cannot_be_taken_back_is_always_asked() {
    let publish = |topic: &str| {
        PublishIntent::Send(Outgoing {
            to: "s".into(),
            topic: topic.into(),
            payload: Value::Null,
            encoding: Encoding::Json,
        })
    };
    let replay = RecordingIntent::Replay {
        commands: Vec::new(),
        recording: "a".into(),
        to: "b".into(),
        from: 0.0,
        options: Default::default(),
    };
    for (intent, expected) in [
        (
            Intent::from(SecurityIntent::Encrypt(false)),
            "Turn off encryption? Stop encrypting",
        ),
        (
            Command::Tell(Instruction::Shutdown, vec!["a".into()]).into(),
            "Stop this agent? Stop it now",
        ),
        (
            Command::Tell(Instruction::Restart, vec!["a".into()]).into(),
            "",
        ),
        (
            BrokerIntent::TellAll(Instruction::Shutdown).into(),
            "Send shutdown to every agent? Send to all",
        ),
        (
            publish("control").into(),
            "Publish on \"control\"? Send to all",
        ),
        (publish("oven").into(), ""),
        (replay.into(), "Publish this recording? Publish now"),
        (
            SourcesIntent::Clear("s".into()).into(),
            "Clear the history? Clear now",
        ),
    ] {
        check(&Facts::default(), intent, expected);
    }
}

#[test]
fn quitting_offers_what_would_save_the_work() {
    let source = "s".into();
    let recording = Facts {
        recordings: vec![(&source, "a.bag".into())],
        ..Facts::default()
    };
    check(
        &recording,
        SourcesIntent::Close("s".into()),
        "Close this source? Close now",
    );
    check(&recording, SourcesIntent::Close("other".into()), "");
    for (facts, expected) in [
        (
            Facts {
                has_edits: true,
                ..busy()
            },
            "Quit MADS Studio? Quit now / Save and quit",
        ),
        (
            Facts {
                runs_as_its_file_says: false,
                ..busy()
            },
            "Quit MADS Studio? Quit now",
        ),
        (
            Facts {
                is_demo: true,
                ..busy()
            },
            "",
        ),
        (
            Facts {
                tasks: vec!["Exporting"],
                ..Facts::default()
            },
            "Quit MADS Studio? Quit now",
        ),
        (
            Facts {
                trial: Some("Trial 7".into()),
                ..Facts::default()
            },
            "Quit MADS Studio? Quit now",
        ),
        (recording, "Quit MADS Studio? Quit now"),
    ] {
        check(&facts, ShellIntent::Quit, expected);
    }
}

#[test]
fn every_launch_that_would_open_the_network_needs_consent() {
    let exposure = exposure();
    let private = Settings::parse(loopback_sections([1, 2, 3])).unwrap();
    let opened_on_disk = Facts {
        unconsented: Some(&exposure),
        draft: Some(&private),
        ..Facts::default()
    };
    for intent in [
        Intent::from(Command::Start),
        Command::Relaunch.into(),
        SettingsIntent::OpenToNetwork(true).into(),
    ] {
        let expected = match intent {
            Intent::Settings(_) => "Let other computers connect? Continue",
            _ => "Let other computers connect? Only this computer / Continue",
        };
        check(&opened_on_disk, intent.clone(), expected);
        assert_eq!(
            agreed(&opened_on_disk, intent.clone()),
            [Command::AllowListeningWidely.into(), intent]
        );
    }
    check(&opened_on_disk, SettingsIntent::OpenToNetwork(false), "");
    let consented = Facts {
        may_listen_widely: true,
        unconsented: None,
        ..opened_on_disk
    };
    check(&consented, SettingsIntent::OpenToNetwork(true), "");
}

#[test]
fn a_new_session_gets_consent_only_from_a_question_that_names_its_addresses() {
    let to = OpeningId::default();
    let switch = |may_listen_widely| {
        Intent::from(SessionIntent::Switch {
            to,
            may_listen_widely,
        })
    };
    for (risks, title, consents) in [
        (Risks::default(), "Leave this network?", false),
        (
            Risks {
                doubt: Some("Damaged.".into()),
                ..Risks::default()
            },
            "Serve it without encryption?",
            false,
        ),
        (
            Risks {
                exposure: Some(exposure()),
                ..Risks::default()
            },
            OPENING_UP,
            true,
        ),
    ] {
        let facts = Facts {
            next: Some((to, &risks)),
            ..busy()
        };
        let other = if consents {
            "Edit without serving / Only this computer / "
        } else {
            ""
        };
        check(&facts, switch(false), &format!("{title} {other}Continue"));
        assert_eq!(
            agreed(&facts, switch(false)),
            [SettingsIntent::DiscardDraft.into(), switch(consents)]
        );
    }
}

#[test]
fn a_control_is_asked_about_before_it_is_allowed_and_when_it_commands_every_agent() {
    let facts = Facts::default();
    let button = |topic| Box::new(Control::button(&"s".into(), topic, &Value::object([])).unwrap());
    check(
        &facts,
        PlotsIntent::AllowControl(button("led")),
        "Allow the button \"led\"? Allow it",
    );
    check(&facts, ControlsIntent::Use(button("led"), None), "");
    check(
        &facts,
        ControlsIntent::Use(button("control"), None),
        "Send \"control\" to every agent? Send to all",
    );
}
