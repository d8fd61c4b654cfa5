use proptest::prelude::*;

use super::*;

/// Runs an edit on the text as saved on Unix and as saved on Windows.
#[track_caller]
fn check(before: &str, edit: impl Fn(&Settings) -> Result<Settings, EditError>, after: &str) {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        edit(&Settings::parse(before).unwrap()).unwrap().text(),
        after
    );
    let edited = edit(&Settings::parse(windows(before)).unwrap()).unwrap();
    assert_eq!(edited.text(), windows(after));
}

fn path(key: &str) -> Vec<&str> {
    key.split('.').collect()
}

#[test]
fn setting_touches_only_the_value_or_adds_one_line() {
    let cases = [
        ("[a]\nx  =1  # mm\n", "a.x", "[a]\nx  =2  # mm\n"),
        ("[a]\np = {k=1,  j=1}\n", "a.p.k", "[a]\np = {k=2,  j=1}\n"),
        ("[a]\np = {k=1}\n", "a.p.j", "[a]\np = {k=1, j = 2}\n"),
        ("[a]\np = {}\n", "a.p.j", "[a]\np = {j = 2}\n"),
        (
            "[a]\nx = 1 # c\n\n# b\n[b]\n",
            "a.y",
            "[a]\nx = 1 # c\ny = 2\n\n# b\n[b]\n",
        ),
        ("[a]\nx = 1", "a.y", "[a]\nx = 1\ny = 2"),
        (
            "[a] # c\n[a.b]\nx = 1\n",
            "a.y",
            "[a] # c\ny = 2\n[a.b]\nx = 1\n",
        ),
        ("[a]\np.k = 1\n", "a.p.j", "[a]\np.k = 1\np.j = 2\n"),
        ("a.k = 1\n[b]\n", "a.j", "a.k = 1\na.j = 2\n[b]\n"),
        ("[a.b]\n", "a.x", "[a.b]\n\n[a]\nx = 2\n"),
        ("[a]\n", "b.x y", "[a]\n\n[b]\n\"x y\" = 2\n"),
        ("[a]\n", "top", "top = 2\n[a]\n"),
    ];
    for (before, key, after) in cases {
        check(before, |settings| settings.set(&path(key), "2"), after);
    }
}

#[test]
fn unsetting_removes_only_its_own_lines() {
    let cases = [
        ("[a]\n# c\nx = 1 # mm\ny = 2\n", "a.x", "[a]\n# c\ny = 2\n"),
        ("[a]\nx = [\n 1,\n]\ny = 2\n", "a.x", "[a]\ny = 2\n"),
        ("[a]\np = {k=1, j=2}\n", "a.p.k", "[a]\np = {j=2}\n"),
        ("[a]\np = {k=1, j=2}\n", "a.p.j", "[a]\np = {k=1}\n"),
        ("[a]\np.k = 1\nx = 1\np.j = 2\n", "a.p", "[a]\nx = 1\n"),
        (
            "[a]\n# c\nx = 1\n# b\n[b]\n[a.c]\n[[a.d]]\ny = 1\n",
            "a",
            "# b\n[b]\n",
        ),
    ];
    for (before, key, after) in cases {
        check(before, |settings| settings.unset(&path(key)), after);
    }
}

#[test]
fn a_list_keeps_its_shape_and_comments() {
    let pushed = [
        ("[a]\n", "[a]\nt = [9]\n"),
        ("[a]\nt = 1\n", "[a]\nt = [1, 9]\n"),
        ("[a]\nt = [ 1 ] # c\n", "[a]\nt = [ 1, 9 ] # c\n"),
        (
            "[a]\nt = [\n  1, # c\n]\n",
            "[a]\nt = [\n  1, # c\n  9,\n]\n",
        ),
        ("[a]\nt = [\n  1 # c\n]\n", "[a]\nt = [\n  1, # c\n  9\n]\n"),
    ];
    for (before, after) in pushed {
        check(
            before,
            |settings| settings.push_item(&["a", "t"], "9"),
            after,
        );
    }
    let removed = [
        ("[a]\nt = [1, 2]\n", 0, "[a]\nt = [2]\n"),
        ("[a]\nt = [1, 2]\n", 1, "[a]\nt = [1]\n"),
        ("[a]\nt = 1\n", 0, "[a]\nt = []\n"),
        ("[a]\nt = [\n 1 # c\n , 2\n]\n", 0, "[a]\nt = [\n 2\n]\n"),
        (
            "[a]\nt = [\n 1, # c\n 2, # d\n]\n",
            0,
            "[a]\nt = [\n 2, # d\n]\n",
        ),
    ];
    for (before, index, after) in removed {
        check(
            before,
            |settings| settings.remove_item(&["a", "t"], index),
            after,
        );
    }
}

#[test]
fn a_value_cannot_smuggle_in_more() {
    let settings = Settings::parse("[a]\nx = 1\n").unwrap();
    for toml in ["", "\"open", "1\n[b]", "bare words", "1 # c"] {
        assert!(settings.set(&["a", "x"], toml).is_err(), "{toml:?}");
    }
    assert!(settings.set(&["a"], "1").is_err());
    assert!(settings.set(&["a", "x", "y"], "1").is_err());
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_text_stays_text_and_can_be_taken_out_again(
        key in "(?s).{0,6}",
        text in "(?s)(['\"\\\\\x7f]|.){0,8}",
        like in proptest::option::of(Just("'old'")),
    ) {
        let original = Settings::parse("[a] # c\r\n\r\n[b]\r\n").unwrap();
        let edited = original.set(&["a", &key], &toml_string(&text, like)).unwrap();
        prop_assert_eq!(edited.get(&["a", &key]).unwrap().as_str(), Some(&*text));
        prop_assert_eq!(edited.unset(&["a", &key]).unwrap(), original);
    }
}

#[test]
fn items_of_lists_are_reached_by_index() {
    let tables = "[[a.t]]\nx = 1\n[a.t.s]\ny = 1\n\n[b]\n";
    check(
        tables,
        |s| s.set(&path("a.t.0.x"), "2"),
        &tables.replace("x = 1", "x = 2"),
    );
    check(tables, |s| s.unset(&path("a.t.0")), "\n[b]\n");
    let twice = "[[a.t]]\nx = 1\n[a.t.s]\ny = 1\n[[a.t]]\nx = 1\n[a.t.s]\ny = 1\n\n[b]\n";
    check(tables, |s| s.repeat_last_item(&path("a.t")), twice);
    check(
        "[a]\nt = [[1, 2]]\n",
        |s| s.repeat_last_item(&path("a.t")),
        "[a]\nt = [[1, 2], [1, 2]]\n",
    );
    check(
        "[a]\nt = [[1, 2]]\n",
        |s| s.unset(&path("a.t.0.1")),
        "[a]\nt = [[1]]\n",
    );
}

/// Every way of writing a table, a list and a string.
const TANGLED: &str = "# top\ntop = 1\nd.e = 'x'\n\n[a]  # header\n#@ pos=1,2\nx   =1 # one\n\"y \
                       z\" = \"\"\"\ntwo\nlines\"\"\"\np = {k = 1, q = {r = [1, 2]}}\nl = [\n  1, \
                       # first\n  [2, 3],\n]\nm.n = 1\nw = 0x10\nm.o = 2\n\n# about b\n[b.c]\nt = \
                       1979-05-27\n[[a.list]]\nv = 1\n[[a.list]]\nv = 2\n[ 'é' ]\nlast = true";

/// Every value that is not a table or a list, with its path and as it is written.
fn leaves(settings: &Settings, path: &[String], found: &mut Vec<(Vec<String>, String)>) {
    let steps: Vec<&str> = path.iter().map(String::as_str).collect();
    let children: Vec<String> = match settings.get(&steps).unwrap() {
        crate::Value::Object(entries) => entries.iter().map(|(key, _)| key.clone()).collect(),
        crate::Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => {
            return found.push((
                path.to_vec(),
                settings.source_of(&steps).unwrap().to_owned(),
            ));
        }
    };
    for child in children {
        leaves(settings, &[path, &[child]].concat(), found);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn random_edits_change_only_their_own_key(
        is_windows: bool,
        edits in proptest::collection::vec((0..3u8, any::<proptest::sample::Index>(), "[0-9]|'[a-z#\\]]{0,3}'|true"), 1..8),
    ) {
        let text = if is_windows { format!("\u{feff}{}", TANGLED.replace('\n', "\r\n")) } else { TANGLED.to_owned() };
        let mut settings = Settings::parse(text).unwrap();
        for (round, (kind, index, toml)) in edits.into_iter().enumerate() {
            let mut expected = Vec::new();
            let mut found = Vec::new();
            leaves(&settings, &[], &mut expected);
            let at = index.index(expected.len());
            let mut key = expected[at].0.clone();
            let is_item = key.last().unwrap().parse::<usize>().is_ok();
            if kind == 1 && !is_item {
                *key.last_mut().unwrap() = format!("new{round}");
            }
            let steps: Vec<&str> = key.iter().map(String::as_str).collect();
            let edited = if kind == 2 && !is_item { settings.unset(&steps) } else { settings.set(&steps, &toml) }.unwrap();

            expected.retain(|(path, _)| *path != key);
            expected.extend((kind != 2 || is_item).then(|| (key.clone(), toml)));
            leaves(&edited, &[], &mut found);
            expected.sort();
            found.sort();
            prop_assert_eq!(found, expected);

            // One stretch of bytes changed, and no comment went but the key's own.
            let old = settings.text();
            let new = edited.text();
            let head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
            let tail = old.bytes().skip(head).rev().zip(new.bytes().skip(head).rev()).take_while(|(a, b)| a == b).count();
            let own_lines = settings.source_of(&steps).map_or(0, |source| source.lines().count());
            let removed = &old.as_bytes()[head..old.len() - tail];
            prop_assert!(removed.iter().filter(|&&byte| byte == b'\n').count() <= own_lines);
            for comment in ["# top", "# header", "#@ pos=1,2", "# first", "# about b"] {
                prop_assert!(new.contains(comment));
            }
            prop_assert_eq!(new.starts_with('\u{feff}'), is_windows);
            prop_assert_eq!(new.matches("\r\n").count(), if is_windows { new.matches('\n').count() } else { 0 });
            settings = edited;
        }
    }
}
