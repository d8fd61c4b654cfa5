use super::*;
use crate::settings::{Role, Routing, Settings};
use crate::wire::{Encoding, Form};

fn peer(role: Role, name: &str, version: &str, topic: &str, forms: &[Form]) -> Peer {
    let is_board = version == "board";
    Peer {
        id: 0,
        role,
        address: None,
        since: 0.0,
        topics: [topic.into()].into(),
        key_name: None,
        process: None,
        has_old_protocol: is_board,
        falling_behind: false,
        is_unanswering: false,
        traffic: Traffic {
            by_topic: vec![(topic.into(), Count::one(1))],
            forms: forms.iter().map(|&form| (topic.into(), form)).collect(),
            ..Traffic::default()
        },
        agent: Some(Identity {
            name: name.into(),
            version: version.into(),
            inferred: true,
            is_board,
            ..Identity::default()
        }),
    }
}

fn problems(text: &str, peers: &[Peer], requests: &[Request]) -> Vec<Problem> {
    problems_of_agents(Facts {
        settings: &Settings::parse(text).unwrap(),
        agents: &[],
        peers,
        requests,
    })
}

fn fixed(text: &str, problem: &Problem) -> Option<String> {
    let Remedy::Edit(fix) = problem.remedy.as_ref()? else {
        return None;
    };
    Some(fix.apply(text).unwrap())
}

#[test]
fn only_a_form_that_really_flows_to_a_reader_who_cannot_read_it_is_a_problem() {
    const INI: &str = "[oven]\n[plot]\nsub_topic = ['oven']\n";
    for (reader, form, fix) in [
        ("v2.0.0", Form::CompressedJson, None),
        ("v2.0.0", Form::PlainJson, Some("snappy")),
        ("v3.0.0", Form::MsgPack, None),
        ("", Form::MsgPack, None),
        ("board", Form::PlainJson, None),
        ("board", Form::CompressedJson, Some("none")),
    ] {
        let found = problems(
            INI,
            &[
                peer(Role::Publisher, "oven", "v3.0.0", "oven", &[form]),
                peer(Role::Subscriber, "plot", reader, "oven", &[]),
            ],
            &[],
        );
        let compression = found.first().map(|it| {
            Settings::parse(fixed(INI, it).unwrap())
                .unwrap()
                .get(&["oven", "compression"])
                .cloned()
                .unwrap()
        });
        assert_eq!(compression, fix.map(Into::into), "{reader} {form:?}");
    }
}

#[test]
fn a_script_is_told_which_frames_to_send_and_gets_no_fix_of_the_settings() {
    const FIXED: &str = "[oven]\ncompression = 'none'\n";
    for (text, is_named, form, reader, advice) in [
        ("[oven]", false, Form::BareJson, "v3.0.0", "two frames"),
        ("[oven]", true, Form::BareJson, "v3.0.0", "two frames"),
        ("[oven]", true, Form::MsgPack, "v2.0.0", "two frames"),
        (
            "[oven]",
            false,
            Form::CompressedJson,
            "board",
            "three frames",
        ),
        (FIXED, true, Form::CompressedJson, "board", "three frames"),
    ] {
        let mut script = peer(Role::Publisher, "oven", "v3.0.0", "oven", &[form]);
        if !is_named {
            script.agent = None;
        }
        let reading = |name| peer(Role::Subscriber, name, reader, "oven", &[]);
        let found = problems(
            text,
            &[script, reading("log"), reading("plot"), reading("studio")],
            &[],
        );
        let [problem] = &found[..] else {
            panic!("{found:?}");
        };
        assert!(problem.message.starts_with("log, plot cannot read oven"));
        assert!(problem.evidence.contains("cannot change a script"));
        assert!(problem.evidence.contains(advice), "{problem:?}");
        assert_eq!(problem.remedy, None);
    }
}

#[test]
fn a_board_drops_what_is_past_its_usual_buffers() {
    let of_size = |bytes: usize| crate::Value::Text("x".repeat(bytes - 2));
    let loss = |topic: &str, bytes| too_long_for_board(topic, &of_size(bytes));
    assert_eq!(loss(&"t".repeat(31), 128), None);
    assert!(loss("t", 129).unwrap().contains("129 bytes"));
    assert!(loss(&"t".repeat(32), 2).unwrap().contains("topic"));
}

#[test]
fn no_fix_is_offered_that_would_only_move_the_fault_to_another_reader() {
    let readers = [("led", "board"), ("old", "v2.0.0")]
        .map(|(name, version)| peer(Role::Subscriber, name, version, "oven", &[]));
    let peers = [
        &[peer(
            Role::Publisher,
            "oven",
            "v3.0.0",
            "oven",
            &[Form::CompressedJson],
        )],
        &readers[..],
    ]
    .concat();
    let found = problems("[oven]\n", &peers, &[]);
    assert_eq!(
        Vec::from_iter(
            found
                .iter()
                .map(|it| (it.agent.as_deref(), it.remedy.is_some()))
        ),
        [(Some("led"), false)]
    );
    assert_eq!(
        readable_encoding(&[readers[0].agent.as_ref().unwrap()], Encoding::MsgPack),
        Encoding::PlainJson
    );
}

#[test]
fn each_limit_of_a_board_is_named() {
    const GOOD: &str = "[agents]\nfrontend_address = 'tcp://localhost:9090' # in\nbackend_address = 'tcp://localhost:9091'\ntimecode_fps = 25\n[led]\npin = 1\n";
    let asking = [Request {
        agent: AgentKey {
            name: "led".into(),
            address: None,
        },
        is_board: true,
        ..Request::default()
    }];
    assert_eq!(
        problems(
            &GOOD.replace("# in", &format!("# {}", "long ".repeat(30))),
            &[],
            &asking
        ),
        []
    );
    let many = String::from_iter((0..9).map(|n| format!("k{n} = 0\n")));
    for (old, new, cause) in [
        ("timecode_fps = 25\n", "", "does not give timecode_fps"),
        ("# in", "# was: 7090", "wrong port"),
        (
            "pin = 1",
            &format!("pin = '{}'", "x".repeat(121)),
            "pin in [led] is cut short",
        ),
        ("pin = 1\n", &many, "misses k8"),
    ] {
        let text = GOOD.replace(old, new);
        let [problem] = &problems(&text, &[], &asking)[..] else {
            panic!("{cause}")
        };
        assert!(problem.message.contains(cause), "{}", problem.message);
        assert!(fixed(&text, problem).is_none_or(|text| problems(&text, &[], &asking).is_empty()));
    }
}

#[test]
fn a_near_miss_is_a_slip_or_a_typo_in_a_subscription_that_gets_nothing() {
    for (subscription, live, is_near) in [
        ("force", &["Force"][..], true),
        ("force", &["force "], false),
        ("force ", &["force"], true),
        ("froce", &["force"], true),
        ("force", &["Force", "force"], false),
        ("sensor1", &["sensor2"], false),
        ("force", &["torque"], false),
    ] {
        let text = format!("[display]\nsub_topic = ['{subscription}']\n");
        let live = Vec::from_iter(live.iter().map(ToString::to_string));
        let near = |text: &str| {
            problems_of_file(&Settings::parse(text).unwrap(), &live)
                .into_iter()
                .find(|it| it.code == "near-miss")
        };
        assert_eq!(near(&text).is_some(), is_near, "{subscription}");
        assert!(near(&text).is_none_or(|it| near(&fixed(&text, &it).unwrap()).is_none()));
    }
}

#[test]
fn an_agent_that_gets_nothing_is_told_whose_turn_it_is() {
    let routing =
        Routing::of(&Settings::parse("[oven]\n[plot]\nsub_topic = ['oven', 'kiln']").unwrap());
    let agent = |name: &str, state| AgentStatus {
        name: name.into(),
        state,
        connections: vec![0],
        ..AgentStatus::default()
    };
    let agents = [
        agent("oven", AgentState::Lost),
        agent("plot", AgentState::Running),
    ];
    let seen = Observation {
        routing: &routing,
        agents: &agents,
        peers: &[peer(Role::Subscriber, "plot", "", "oven", &[])],
        problems: &[],
    };
    let answers = Vec::from_iter(
        why_nothing_arrives(&agents[1], seen)
            .into_iter()
            .map(|check| check.message),
    );
    assert_eq!(
        answers,
        [
            "Nothing comes on \"oven\". It should come from oven (lost).",
            "Nobody publishes a topic that \"kiln\" matches."
        ]
    );
}

#[test]
fn a_problem_of_a_later_release_is_read_without_what_is_new_in_it() {
    let json = r#"{"code": "new", "severity": "error", "message": "m", "colour": 1, "remedy": {"reboot": 3}}"#;
    assert_eq!(
        serde_json::from_str::<Problem>(json).unwrap(),
        Problem::new("new", crate::Severity::Error, "m", "")
    );
}
