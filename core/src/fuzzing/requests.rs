//! What peers ask for and announce: settings, rooms and subscriptions.

use std::net::{IpAddr, Ipv4Addr};

use super::{Target, joined, parts, texts};
use crate::broker::reply::{Answers, Request};
use crate::discovery::Room;
use crate::settings::{Prefix, Settings};
use crate::topic::{Subscription, Syntax};

pub(super) const REQUESTS: Target = Target {
    name: "requests",
    check: check_request,
    seeds: || {
        let commands = ["settings", "timecode", "transport", "clock"];
        Vec::from(commands.map(|command| joined(&["v3.0.0", command, "a"])))
    },
};

pub(super) const ADVERTS: Target = Target {
    name: "adverts",
    check: check_advert,
    seeds: || {
        let advert = r#"{"encrypted":false,"hostname":"h","ip":"192.0.2.7","ports":{"settings":9092},"room":"lab","version":"v3"}"#;
        vec![advert.into()]
    },
};

pub(super) const PATTERNS: Target = Target {
    name: "patterns",
    check: check_pattern,
    seeds: || {
        let pairs = [
            ["a/+/é/#", "a/b/é/d"],
            ["*.#.c.#", "a.b.c"],
            ["Sen", "sen "],
        ];
        Vec::from(pairs.map(|pair| joined(&pair)))
    },
};

/// Every request is answered, and only the section's own agent gets its attachment.
fn check_request(input: &[u8]) {
    let settings = Settings::parse("[a]\nattachment = 'a.plugin'\n").unwrap();
    let answers = Answers::new(&settings, 25, "{}".into(), Prefix::at("/mads".as_ref()));
    let frames = parts(input);
    let request = Request::parse(&frames);
    assert!(!answers.reply(&request, 0.0).is_empty());
    if answers.attachment(&request).is_some() {
        assert_eq!(frames[1..], [&b"settings"[..], b"a"]);
    }
}

/// An advert that is taken names its sender, and says the same when it is written again.
fn check_advert(input: &[u8]) {
    const SENDER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 7));
    if let Some(room) = Room::parse(input, SENDER) {
        let uri = room.settings_uri();
        assert!(uri.is_none_or(|uri| uri.host() == Some("192.0.2.7")));
        let written = serde_json::to_vec(&room).unwrap();
        assert_eq!(Room::parse(&written, SENDER), Some(room));
    }
}

/// A topic either matches, and then passes the broker's prefix, or has a reason why not.
fn check_pattern(input: &[u8]) {
    let [text, topic, ..] = &texts(input)[..] else {
        return;
    };
    for syntax in [Syntax::Prefix, Syntax::Mads, Syntax::Amqp] {
        let subscription = Subscription::new(syntax, text);
        let matched = subscription.matched(topic.as_bytes());
        assert_eq!(matched.is_some(), subscription.matches(topic.as_bytes()));
        assert_eq!(matched.is_none(), subscription.miss(topic).is_some());
        if let Some(matched) = matched {
            assert!(topic.starts_with(subscription.wire_prefix()));
            let mut ranges = matched.literal.into_iter().chain(matched.wildcard);
            assert!(ranges.all(|range| topic.get(range).is_some()));
        }
    }
}
