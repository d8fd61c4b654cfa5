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
    assert!(settings.add_section("a").is_err());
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
