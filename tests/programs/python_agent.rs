//! The very text that the window offers, run by Python against a broker.

use std::path::PathBuf;

use mads_core::Value;
use mads_core::broker::{Broker, Encryption};
use mads_core::health::{AgentState, Identity};
use mads_core::python_agent::{KeyFiles, PythonAgent, Surroundings};
use mads_core::settings::{Routing, Settings, toml_string};
use mads_core::topic::{Subscription, Syntax};
use mads_core::wire::{self, Encoding};

use crate::support::programs::{Running, run};
use crate::support::python::PYTHON;
use crate::support::{Site, publish, receive, until};
use crate::{options, start};

struct Script {
    path: PathBuf,
    process: Running,
}

impl Script {
    fn start(site: &Site, broker: &Broker, name: &str) -> Self {
        let keys = site.client_key.map(|client| KeyFiles {
            folder: site.keys().path().to_owned(),
            client: client.to_owned(),
            broker: "broker".to_owned(),
        });
        let settings = Settings::parse(site.read()).unwrap();
        let around = Surroundings {
            settings: &settings,
            routing: &Routing::of(&settings),
            uri: &site.uri().parse().unwrap(),
            keys: keys.as_ref(),
            peers: &broker.status().peers,
        };
        Self::of(site, &PythonAgent::new(name, around).unwrap())
    }

    fn of(site: &Site, agent: &PythonAgent) -> Self {
        let path = site.folder.path().join(&agent.file_name);
        std::fs::write(&path, &agent.text).unwrap();
        Self {
            process: Running::python(&path),
            path,
        }
    }

    fn output(&self) -> String {
        std::fs::read_to_string(self.path.with_extension("log")).unwrap()
    }

    #[track_caller]
    fn prints(&self, text: &str) {
        until(text, || {
            let output = self.output();
            assert!(!output.contains("Traceback"), "{output}");
            output.contains(text)
        });
    }
}

#[track_caller]
fn wait_for_state(broker: &Broker, name: &str, state: AgentState) {
    until(&format!("{name} to be {state}"), || {
        let status = broker.status();
        let mut agents = status.agents.iter();
        agents.any(|it| it.name == name && it.state == state && !it.is_inferred)
    });
}

fn payload_of(frames: &[Vec<u8>]) -> Value {
    wire::decode(&wire::Message::new(0.0, frames))
        .payload
        .unwrap()
}

#[test]
fn a_publisher_feeds_a_filter_and_a_subscriber_and_each_stops_cleanly() {
    let site = Site::new(
        "[socket]\npub_topic = 'rig/1/t'\nperiod = 20\n\
         [filter]\nsub_topic = ['rig/+/t', 'smooth']\npub_topic = 'smooth'\n\
         [screen]\nsub_topic = 'smo'\n",
    );
    let broker = start(&site);
    let names = ["socket", "filter", "screen"];
    let mut scripts = names.map(|name| Script::start(&site, &broker, name));
    scripts[1].prints("rig/1/t {'hostname'");
    scripts[2].prints("'input_topic': 'rig/1/t'");
    assert!(!scripts[2].output().contains("'input_topic': 'smooth'"));

    let frames = site.subscriber("rig").recv_multipart(0).unwrap();
    assert_eq!(frames.len(), 2, "the form that every version reads");
    let payload = payload_of(&frames);
    assert!(payload.get("value").unwrap().as_point().is_some());
    let date = payload.get("timestamp").unwrap().get("$date").unwrap();
    let sent = jiff::Timestamp::strptime("%Y-%m-%dT%H:%M:%S%.3f%z", date.as_str().unwrap());
    assert!((sent.unwrap().as_second() as f64 - mads_core::now()).abs() < 60.0);

    for name in names {
        wait_for_state(&broker, name, AgentState::Running);
    }
    for (script, name) in scripts.iter_mut().zip(names) {
        assert_eq!(script.process.interrupt(), Some(0), "{}", script.output());
        wait_for_state(&broker, name, AgentState::Stopped);
    }
}

#[test]
fn it_restarts_with_the_served_settings_and_obeys_a_shutdown() {
    let site = Site::new("[scale]\n");
    let broker = start(&site);
    let mut script = Script::start(&site, &broker, "scale");
    receive(&site.subscriber("scale"));

    site.write("[scale]\npub_topic = 'mass'\ncompression = 'none'\n");
    site.wait_until_served("mass");
    let commander = site.publisher("control");
    publish(&commander, "control", "[]");
    publish(&commander, "control", r#"{"cmd":"restart"}"#);
    let frames = site.subscriber("mass").recv_multipart(0).unwrap();
    let plain = wire::encode(b"mass", &Value::Null, Encoding::PlainJson).unwrap();
    assert_eq!(frames[..2], plain[..2]);
    assert!(payload_of(&frames).get("timecode").is_some());

    until("its end", || {
        publish(&commander, "control", r#"{"cmd":"shutdown"}"#);
        script.process.0.try_wait().unwrap().is_some()
    });
    assert!(script.process.0.wait().unwrap().success());
    wait_for_state(&broker, "scale", AgentState::Stopped);
}

#[test]
fn it_publishes_plain_json_for_a_board() {
    let site = Site::new("[setpoint]\n");
    let broker = start(&site);
    let subscriber = site.subscriber("setpoint");
    let mut board = None;
    until("the subscriber", || {
        board = broker.status().subscribers_of(b"setpoint").next().cloned();
        board.is_some()
    });
    let mut board = board.unwrap();
    board.agent = Some(Identity {
        is_board: true,
        ..Identity::default()
    });
    let settings = Settings::parse(site.read()).unwrap();
    let around = Surroundings {
        settings: &settings,
        routing: &Routing::of(&settings),
        uri: &site.uri().parse().unwrap(),
        keys: None,
        peers: &[board],
    };
    let _script = Script::of(&site, &PythonAgent::new("setpoint", around).unwrap());
    assert!(subscriber.recv_multipart(0).unwrap()[2].starts_with(b"{\""));
}

#[test]
fn it_reads_every_form_and_outlives_what_it_cannot() {
    let site = Site::new("[source]\nwire_format = 'msgpack'\n[screen]\nsub_topic = ['t']\n");
    let broker = start(&site);
    let script = Script::start(&site, &broker, "screen");
    let publisher = site.publisher("t");
    let unreadable: [&[&[u8]]; 3] = [&[b"t"], &[b"t\xff", b"\xff\xff"], &[b"t", b"{\"", b""]];
    for frames in unreadable {
        publisher.send_multipart(frames, 0).unwrap();
    }
    let long = "x".repeat(300);
    let json = format!(
        r#"{{"n":[0,-1,200,-200,70000,-5000000000,1.5,true,false,null],"è":{{"s":"{long}"}},"l":{:?}}}"#,
        [7; 20]
    );
    let printed = format!(
        "{{'n': [0, -1, 200, -200, 70000, -5000000000, 1.5, True, False, None], 'è': {{'s': '{long}'}}, 'l': {:?}}}",
        [7; 20]
    );
    let payload = wire::parse_json(json.as_bytes()).unwrap();
    for encoding in [Encoding::Json, Encoding::PlainJson, Encoding::MsgPack] {
        let topic = format!("t{encoding:?}");
        let frames = wire::encode(topic.as_bytes(), &payload, encoding).unwrap();
        publisher.send_multipart(frames, 0).unwrap();
        script.prints(&format!("{topic} {printed}"));
    }
    publisher.send_multipart(["t_old", &json], 0).unwrap();
    script.prints(&format!("t_old {printed}"));
    let blob = ["t_blob", r#"{"format":"raw"}"#, "abc"];
    publisher.send_multipart(blob, 0).unwrap();
    script.prints("t_blob {'meta': {'format': 'raw'}, 'blob': b'abc'}");
    assert_eq!(script.output().matches("Skipped a message").count(), 3);
}

#[test]
fn its_wildcards_are_those_of_mads() {
    let site = Site::new("[screen]\nsub_topic = []\n");
    let broker = start(&site);
    let script = Script::start(&site, &broker, "screen");
    let entries = [
        "", "s", "s/#", "s/+", "s/+/x", "s/+/#", "#", "+", "+/x", "/+", "s/#/x", "s+", "//#",
    ];
    let topics = [
        "", "s", "s2", "s/", "s/a", "s/a/x", "s//x", "s/#/x", "a/x", "/a", "s+", "s+1",
    ];
    let mut expected = String::new();
    for entry in entries.map(|text| Subscription::new(Syntax::Mads, text)) {
        let matched = topics.map(|topic| u8::from(entry.matches(topic.as_bytes())));
        expected += &format!("{} {matched:?}\n", entry.wire_prefix());
    }
    let program = format!(
        "from runpy import run_path\nagent = run_path({:?})\nfor entry in {entries:?}:\n  \
         print(agent['prefix_of'](entry), [int(agent['matches'](entry, it)) for it in {topics:?}])",
        script.path
    );
    assert_eq!(run(&PYTHON, &["-c", &program]).1, expected);
}

#[test]
fn any_name_stays_text_on_an_encrypted_network() {
    let name = "a \"\"\" b\\n\n'$broker' {x} è🙂";
    let mut site = Site::new(&format!("[{}]\n", toml_string(name, None)));
    site.encrypt();
    let mut options = options(&site);
    options.encryption = Some(Encryption::new(site.keys(), "broker"));
    let broker = Broker::start(options).unwrap();
    broker.wait_until_started().unwrap();
    let _script = Script::start(&site, &broker, name);
    let frames = site.subscriber("a ").recv_multipart(0).unwrap();
    assert_eq!(frames[0], name.as_bytes());
    wait_for_state(&broker, name, AgentState::Running);
}

#[test]
fn it_says_why_it_cannot_start() {
    let site = Site::new("[scale]\n");
    let broker = start(&site);
    let settings = Settings::parse(site.read() + "[unsaved]\n").unwrap();
    let around = Surroundings {
        settings: &settings,
        routing: &Routing::of(&settings),
        uri: &site.uri().parse().unwrap(),
        keys: None,
        peers: &[],
    };
    Script::of(&site, &PythonAgent::new("unsaved", around).unwrap())
        .prints("has no section 'unsaved'");
    drop(broker);
    Script::of(&site, &PythonAgent::new("scale", around).unwrap())
        .prints(&format!("No broker answers at {}", site.uri()));
}

#[test]
fn every_variant_passes_ruff() {
    let folder = tempfile::tempdir().unwrap();
    let sections = "[a]\n[b]\nsub_topic = 'x'\n[c]\nsub_topic = 'x'\npub_topic = 'y'\n\
                    [d]\nsub_topic = 'x'\npub_topic = 'y'\nperiod = 5\n";
    let keys = KeyFiles {
        folder: r"C:\Users\new\keys".into(),
        client: "client".to_owned(),
        broker: "broker".to_owned(),
    };
    let networks = [
        ("tcp://pi:9092", "", None),
        ("tcp://[::1]:9092", "wire_format = 'msgpack'", Some(&keys)),
        ("ipc:///run/mads/settings.ipc", "", None),
    ];
    for (number, (uri, more, keys)) in networks.into_iter().enumerate() {
        let settings = Settings::parse(format!("{sections}{more}")).unwrap();
        let around = Surroundings {
            settings: &settings,
            routing: &Routing::of(&settings),
            uri: &uri.parse().unwrap(),
            keys,
            peers: &[],
        };
        for name in ["a", "b", "c", "d"] {
            let path = folder.path().join(format!("{name}{number}.py"));
            std::fs::write(path, PythonAgent::new(name, around).unwrap().text).unwrap();
        }
    }
    let common = ["--isolated", "--no-cache", "--target-version=py39"];
    let folder = folder.path().to_str().unwrap();
    for job in [["check", "--extend-select=E,W,I,B"], ["format", "--diff"]] {
        let arguments = [&["-m", "ruff"][..], &job, &common, &[folder]].concat();
        let (code, output, errors) = run(&PYTHON, &arguments);
        assert_eq!(code, 0, "{output}{errors}");
    }
}
