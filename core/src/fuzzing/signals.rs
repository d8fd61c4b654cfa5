//! A signals file, a formula, and the clocks of the messages that it is worked out from.

use super::{Target, joined, texts};
use crate::alarm::{Event, Watcher};
use crate::signal::{Finding, Rule, Signals};
use crate::wire::Message;

const FILE: &str = "[signals]\nx = { field = 't:/d/*/1', time = '/d/*/0', align = true }\ny = { \
                    field = 't:/y/*', rate = 50 }\ns = 't:/s'\n";

pub(super) const SIGNALS: Target = Target {
    name: "signals",
    check,
    seeds,
};

/// The parts are a file, a formula, and payloads. An alarm's changes must alternate.
fn check(input: &[u8]) {
    let [file, formula, payloads @ ..] = &texts(input)[..] else {
        return;
    };
    let mut signals = Signals::parse(file)
        .or_else(|_| Signals::parse(FILE))
        .unwrap();
    if let Err(error) = signals.compile(formula, &"s".into()) {
        assert!(formula.get(error.place).is_some());
        return;
    }
    signals.alarms = [(
        "a".to_owned(),
        Rule {
            when: Some(formula.clone()),
            ..Rule::default()
        },
    )]
    .into();
    let mut watcher = Watcher::new("s".into(), Default::default());
    let mut events = watcher.keep(&signals);
    for (second, payload) in (0..).zip(payloads) {
        events.extend(watcher.add(&"s".into(), &[Message::new(second.into(), &["t", payload])]));
    }
    let changes = events
        .into_iter()
        .chain(watcher.finish())
        .filter_map(|event| match event {
            Event::Found(Finding::Changed(change)) if !change.has_others_raised => {
                Some(change.is_raised)
            }
            _ => None,
        });
    assert!(
        changes
            .zip([true, false].into_iter().cycle())
            .all(|(found, expected)| found == expected)
    );
}

fn seeds() -> Vec<Vec<u8>> {
    let formulas = [
        "lowpass(x, 0.1) > rms(y, 2) or s == 'on'",
        "if(derivative(x) < -1, integral(y), average(x, 2)) >= highest(`x`, 1e1) % 3",
    ];
    let payloads = [
        r#"{"d":[[1,5],[1.5,-7]],"y":[1,2],"s":"on"}"#,
        r#"{"d":[[2,null],[2.5,9]],"y":[3,4]}"#,
        r#"{"d":[[0.5,1e300]],"s":"off"}"#,
    ];
    Vec::from_iter(formulas.map(|formula| joined(&[&[FILE, formula][..], &payloads].concat())))
}
