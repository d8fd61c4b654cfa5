use super::Answer::*;
use super::*;
use crate::Severity;
use crate::health::{AgentState, AgentStatus, Identity, Observation, Peer, Problem, Traffic};
use crate::settings::{Role, Routing, Settings};

const NEW: &str = "v2.4.1";
const OLD: &str = "v2.4.0";

/// A broker's view of the agent `a`, and the draft of its section.
#[derive(Default)]
struct Case {
    draft: Routing,
    saved: Routing,
    agents: Vec<AgentStatus>,
    peers: Vec<Peer>,
    problems: Vec<Problem>,
}

fn routing(entry: &str) -> Routing {
    Routing::of(&Settings::parse(format!("[a]\nsub_topic = ['{entry}']")).unwrap())
}

impl Case {
    fn new(saved: &str, draft: &str) -> Self {
        Self {
            draft: routing(draft),
            saved: routing(saved),
            ..Self::default()
        }
    }

    fn in_state(mut self, state: AgentState, version: &str) -> Self {
        self.agents = vec![AgentStatus {
            name: "a".to_owned(),
            state,
            version: Some(version.to_owned()),
            connections: self.peers.iter().map(|peer| peer.id).collect(),
            ..AgentStatus::default()
        }];
        self
    }

    fn with_connection(mut self, prefix: &str, agent: Option<Identity>) -> Self {
        self.peers.push(Peer {
            id: self.peers.len() as u64,
            role: Role::Subscriber,
            address: None,
            since: 0.0,
            topics: ["control".into(), prefix.into()].into(),
            key_name: None,
            process: None,
            has_old_protocol: false,
            falling_behind: false,
            is_unanswering: false,
            traffic: Traffic::default(),
            agent,
        });
        self
    }

    /// Adds an instance that has fetched that entry.
    fn running(self, version: &str, fetched: &str) -> Self {
        let routing = routing(fetched);
        let prefix = match version {
            NEW => routing.agents[0].subscriptions[0].wire_prefix(),
            _ => fetched,
        };
        let agent = Identity {
            name: "a".to_owned(),
            version: version.to_owned(),
            sub_topic: Some([fetched.to_owned()].into()),
            ..Identity::default()
        };
        self.with_connection(prefix, Some(agent))
            .in_state(AgentState::Running, version)
    }

    fn seen(&self) -> Observation<'_> {
        Observation {
            routing: &self.saved,
            agents: &self.agents,
            peers: &self.peers,
            problems: &self.problems,
        }
    }

    fn listeners(&self) -> Vec<Listener> {
        listeners(&self.draft, self.seen())
    }

    /// Checks that `a` has one row, with this answer and a reason that has these words.
    #[track_caller]
    fn check(&self, topic: &str, answer: Answer, words: &str) -> Reception {
        let mut agents = self.listeners();
        agents.retain(|it| it.is_agent);
        assert_eq!(agents.len(), 1);
        let reception = agents[0].reception(topic);
        let reason = agents[0].reason(topic, &reception).text;
        assert_eq!(reception.answer, answer, "{reason}");
        assert!(reason.contains(words), "{reason}");
        reception
    }
}

#[test]
fn a_running_agent_is_judged_by_what_it_fetched_what_is_saved_and_the_draft() {
    #[rustfmt::skip]
    let cases = [
        // Version, then fetched, saved and draft; topic, answer and reason.
        (NEW, ["s", "s", "s"],       "s2",      Receives,               "begins with \"s\""),
        (NEW, ["s", "s", "s/#"],     "s2",      UntilSavedAndRestarted, "started with \"s\""),
        (NEW, ["s", "s/#", "s/#"],   "s2",      UntilRestarted,         "started with \"s\""),
        (NEW, ["s", "s/#", "s/#"],   "s",       Receives,               "exactly this"),
        (NEW, ["s", "s/#", "s"],     "s2",      Receives,               "begins with"),
        (NEW, ["s/#", "s/#", "s/#"], "s2",      Discards,               "matches only \"s\""),
        (NEW, ["s/#", "s/#", "s/#"], "s/x",     Receives,               "fits \"s/#\""),
        (NEW, ["s/#", "s", "s"],     "s2",      OnceRestarted,          "older settings"),
        (NEW, ["s/#", "s/#", "s"],   "s2",      OnceSavedAndRestarted,  "not saved"),
        (NEW, ["t", "s", "t"],       "s",       Misses,                 "\"t\" misses"),
        (NEW, ["s", "s", "s"],       "S",       Misses,                 "upper and lower case"),
        (NEW, ["+/x", "+/x", "+/x"], "control", Receives,               "by themselves"),
        (OLD, ["s", "s/#", "s/#"],   "s",       UntilRestarted,         "started with"),
        (OLD, ["s/#", "s/#", "s/#"], "s",       Misses,                 "MADS v2.4.0 takes"),
        (OLD, ["s/#", "s/#", "s/#"], "s2",      Misses,                 "misses"),
        (OLD, ["t", "s/#", "s/#"],   "s/x",     Misses,                 "literally"),
        (OLD, ["s/#", "s", "s"],     "s",       OnceRestarted,          "older settings"),
        ("",  ["s/#", "s/#", "s/#"], "s",       Misses,                 "its program takes"),
    ];
    for (version, [fetched, saved, draft], topic, answer, words) in cases {
        let case = Case::new(saved, draft).running(version, fetched);
        assert_eq!(case.check(topic, answer, words).share, None);
    }
}

#[test]
fn an_agent_that_does_not_run_is_judged_by_the_settings() {
    use AgentState::{Lost, NotStarted, Stopped};
    #[rustfmt::skip]
    let cases = [
        (NotStarted, "",  ["s", "s"],     "s2",        WhenRunning,  "it is not started"),
        (Lost,       NEW, ["s/#", "s/#"], "s",         WhenRunning,  "it is lost"),
        (Stopped,    OLD, ["s/#", "s/#"], "s",         Misses,       "literally"),
        (Stopped,    NEW, ["s/#", "s/#"], "s2",        Misses,       "misses"),
        (NotStarted, "",  ["t", "s"],     "s",         OnceSaved,    "not saved"),
        (NotStarted, "",  ["s", "t"],     "s",         NotOnceSaved, "only the saved"),
        (NotStarted, "",  ["s", "s"],     "clocksync", WhenRunning,  "by themselves"),
    ];
    for (state, version, [saved, draft], topic, answer, words) in cases {
        let case = Case::new(saved, draft).in_state(state, version);
        case.check(topic, answer, words);
    }
}

#[test]
fn nothing_is_claimed_of_agents_that_the_broker_does_not_show() {
    Case::new("s", "s").check("s", IfRunning, "exactly this");
    Case::new("t", "s").check("s", OnceSaved, "not saved");
    Case::new("s", "s").check("t", Misses, "misses");
}

#[test]
fn instances_share_a_row_with_the_answer_that_needs_attention() {
    let case = Case::new("s/#", "s/#")
        .running(NEW, "s/#")
        .running(NEW, "s");
    let share = Some(Share { count: 1, total: 2 });
    assert_eq!(case.check("s2", UntilRestarted, "").share, share);
    assert_eq!(case.check("s", Receives, "").share, None);
}

#[test]
fn a_connection_that_is_no_running_agents_has_its_own_row() {
    let guessed = Identity {
        name: "a".to_owned(),
        inferred: true,
        ..Identity::default()
    };
    let case = Case::new("t", "t")
        .with_connection("s", Some(guessed))
        .in_state(AgentState::NotStarted, "")
        .with_connection("s", None);
    let listeners = case.listeners();
    let answers = listeners.iter().map(|it| it.reception("s2").answer);
    assert_eq!(Vec::from_iter(answers), [Misses, Sent, Sent]);
    assert_eq!(listeners[2].reception("t").answer, Misses);
}

#[test]
fn the_wire_overrules_a_section_that_the_agent_does_not_follow() {
    let mut case = Case::new("s", "s").running(NEW, "s");
    case.peers[0].topics = ["own".into()].into();
    case.check("s", NotSubscribed, "no connection of it");
    case.check("own", Receives, "exactly this");
    case.check("control", Misses, "misses");
    case.peers.clear();
    case.check("s", NotSubscribed, "no connection of it");
    case.agents[0].has_older_settings = true;
    case.check("s", OnceRestarted, "older settings");
}

#[test]
fn an_agent_whose_section_is_deleted_receives_until_it_is_restarted() {
    let mut case = Case::new("s", "s").running(NEW, "s");
    case.draft = Routing::default();
    case.check("s", UntilSavedAndRestarted, "started with");
    case.saved = Routing::default();
    case.check("s", UntilRestarted, "started with");
}

#[test]
fn a_broker_that_does_not_tell_what_was_fetched_is_not_taken_for_all_well() {
    let mut case = Case::new("s/#", "s/#").running(NEW, "s");
    case.peers[0].agent.as_mut().unwrap().sub_topic = None;
    case.check("s2", Discards, "");
    case.agents[0].has_older_settings = true;
    case.check("s2", UntilRestarted, "");
}

#[test]
fn a_form_that_it_cannot_read_is_not_received() {
    let mut case = Case::new("s", "s").running(OLD, "s");
    let problem = Problem::new("unreadable-form", Severity::Error, "It is MsgPack.", "");
    case.problems.push(problem.of_agent("a").on_topic("s"));
    case.check("s", CannotRead, "MsgPack");
    case.check("s2", Receives, "");
}

#[test]
fn a_renamed_topic_comes_until_its_publisher_is_restarted() {
    let supply = |case: &Case| Supply::of("a", &case.draft, case.seen());
    let sender = || vec!["a".to_owned()];
    let mut case = Case::new("s", "s").running(NEW, "a");
    case.peers[0].role = Role::Publisher;
    assert_eq!(supply(&case), Supply::Lasting);
    case.draft.agents[0].publishes = Some("b".to_owned());
    assert_eq!(supply(&case), Supply::UntilSavedAndRestarted(sender()));
    case.saved = case.draft.clone();
    assert_eq!(supply(&case), Supply::Lasting, "its program's own choice");
    case.agents[0].has_older_settings = true;
    assert_eq!(supply(&case), Supply::UntilRestarted(sender()));
    case.agents.clear();
    assert_eq!(supply(&case), Supply::Lasting, "an unnamed sender");
    case.peers.clear();
    assert_eq!(supply(&case), Supply::Ended);
}
