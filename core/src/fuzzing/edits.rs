//! A settings file, its checks and their fixes, and edits to it.

use super::{Target, joined, texts};
use crate::Value;
use crate::settings::{self, Routing, Settings, Template};

const FILE: &str = "\u{feff}# top\r\n[agents]\r\nfrontend_address = \"tcp://localhost:9090\"\r\n\
    [broker]\r\nsettings_address = 'tcp://*:9092' # why\r\n\
    [a]\r\n#@ pos=1,2\r\npub_topic = 's'\r\nsub_topc = [\r\n  's/+', # one\r\n]\r\n\
    p = {k = 1, q.r = [1, 2]}\r\nm.n = 0x10\r\n[[a.t]]\r\nv = 1\r\n[ 'é'.b ]\r\nlast = true";

/// An input is a file, a key and a value.
pub(super) const EDITS: Target = Target {
    name: "edits",
    check: check_edits,
    seeds: || {
        let keys = ["a.p.q.r", "a.t", "a.m.o", "a", "new.key"];
        Vec::from(keys.map(|key| joined(&[FILE, key, "'x'"])))
    },
};

fn check_edits(input: &[u8]) {
    let [text, key, toml, ..] = &texts(input)[..] else {
        return;
    };
    let parsed = Settings::parse(text);
    for finding in settings::check(parsed.as_ref()) {
        let _ = finding.fix.map(|fix| fix.apply(text));
    }
    let (Ok(before), Ok(key)) = (parsed, settings::parse_key(key)) else {
        return;
    };
    Routing::of(&before).overlaps([]);
    let path: Vec<&str> = key.iter().map(String::as_str).collect();
    if let Ok(after) = before.set(&path, toml) {
        assert!(after.get(&path).is_some());
    }
    let edits = [
        before.set(&path, toml),
        before.unset(&path),
        before.push_item(&path, toml),
        before.repeat_last_item(&path),
        before.remove_item(&path, 0),
    ];
    for after in edits.iter().flatten() {
        assert_kept(&before, after, &mut Vec::new(), &path);
    }
    let _ = before.position_of(path[0]);
    let _ = before.rename_agent(path[0], toml);
    let additions = [
        before.duplicate_agent(path[0], toml),
        before.add_agent(toml, Template::Source),
    ];
    for after in additions.iter().flatten() {
        assert_kept(&before, after, &mut Vec::new(), &[toml]);
    }
}

/// Every value under `path` that is not under `edited` must be as it was. A list counts as one.
fn assert_kept<'a>(
    before: &'a Settings,
    after: &Settings,
    path: &mut Vec<&'a str>,
    edited: &[&str],
) {
    match before.get(path) {
        _ if path.starts_with(edited) => {}
        Some(Value::Object(entries)) => {
            for (key, _) in entries {
                path.push(key);
                assert_kept(before, after, path, edited);
                path.pop();
            }
        }
        _ if edited.starts_with(path) => {}
        // NaN is not equal to itself.
        value => assert_eq!(
            format!("{value:?}"),
            format!("{:?}", after.get(path)),
            "{path:?}"
        ),
    }
}
