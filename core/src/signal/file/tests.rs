use proptest::prelude::*;

use super::*;
use crate::signal::Body;

const VERSION_1: &str = include_str!("../../../../tests/fixtures/signals-v1.toml");

fn file(text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("signals.toml");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

#[test]
fn version_1_opens_whole_however_it_was_saved_and_survives_being_written() {
    let (folder, path) = file(&format!(
        "\u{feff}{}",
        VERSION_1.trim_end().replace('\n', "\r\n")
    ));
    let signals = Signals::read(&path).unwrap();
    assert_eq!((signals.signals.len(), signals.alarms.len()), (6, 2));
    assert_eq!(
        signals
            .resolve("load", &"s".into())
            .unwrap()
            .calibration
            .offset,
        -2.5
    );
    let copy = Signals::edit_file(
        &folder.path().join("new.toml"),
        &Signals::default().edits_to(&signals),
    );
    assert_eq!(copy, Ok(signals));
}

#[test]
fn what_a_release_wrote_opens_whole() {
    let text = include_str!("../../../../tests/fixtures/7a617c7/signals.toml");
    let (folder, path) = file(text);
    let signals = Signals::read(&path).unwrap();
    let copy = folder.path().join("new.toml");
    Signals::edit_file(&copy, &Signals::default().edits_to(&signals)).unwrap();
    let parsed = |text: &str| {
        let settings = crate::settings::Settings::parse(text).unwrap();
        settings.get(&[]).unwrap().clone()
    };
    let written = std::fs::read_to_string(copy).unwrap();
    assert!(parsed(&written).is_same_as(&parsed(text)), "{written}");
}

#[test]
fn an_edit_keeps_comments_and_line_ends_and_never_breaks_the_file() {
    let text = "# mine\r\n[signals]\r\nx = \"t:/x\" # raw\r\n\r\n[alarms.a]\r\n# why\r\nwhen = \"x > 1\" # hot\r\n";
    let (_folder, path) = file(text);
    let before = Signals::read(&path).unwrap();
    let mut after = Signals::read(&path).unwrap();
    after.alarms.get_mut("a").unwrap().seconds = 2.0;
    after
        .signals
        .insert("y z".into(), Body::Formula("-x".into()).into());
    assert_eq!(
        Signals::edit_file(&path, &before.edits_to(&after)),
        Ok(after)
    );
    let expected =
        text.replace("raw\r\n", "raw\r\n\"y z\" = { formula = \"-x\" }\r\n") + "for = 2.0\r\n";
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
    assert!(Signals::edit_file(&path, &[Edit::Signal("x".into(), None)]).is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
}

#[test]
fn an_error_names_the_entry_and_the_cause() {
    for (text, words) in [
        ("[signals]\nx = 't'", "\"x\": expected TOPIC:/pointer"),
        (
            "[signals]\nx = { field = 't:/x', scal = 2 }",
            "\"x\": unknown key `scal`",
        ),
        (
            "[signals]\nx = { field = 't:/x', color = 'red' }",
            "#rrggbb",
        ),
        (
            "[signals]\nx = { field = 't:/x', align = true }",
            "need a `time`",
        ),
        ("[signals]\nx = 5", "expected a table"),
        (
            "[signals]\na = { formula = 'b' }\nb = { formula = 'c' }",
            "\"b\": there is no signal \"c\"",
        ),
        (
            "[signals]\nx = 't:'\n[alarms.a]\nwhen = 'x > 1'\npublish = 'control/x'",
            "\"a\": `publish` cannot",
        ),
        (
            "[signals]\nx = 't:'\n[alarms.a]\nsilent = 'x'",
            "needs `for`",
        ),
        (
            "[signal]",
            "line 1: expected [signals] or [alarms.NAME] here, not `signal`",
        ),
        ("version = 2\n[other]", "newer"),
        ("\n\nx = ", "line 3"),
    ] {
        let error = Signals::parse(text).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_slip_is_explained_with_its_line_and_in_plain_words() {
    for (line, words) in [
        (
            "for = \"5s\"",
            "`for` takes a number of seconds with no quotes",
        ),
        ("for = 5s", "a number has no unit"),
        ("for = 0,5", "write 0.5, not 0,5"),
        ("for = 1,250", "write 1.250 or 1250"),
        (
            "for\u{a0}= 5",
            "no-break space from a web page. Write for = 5",
        ),
        (
            "until = x < 1",
            "text needs quotes. Write until = \"x < 1\"",
        ),
        ("until = “x < 1”", "curly quotes"),
        ("record = true", "{ before = 10, after = 5 }, not true"),
        ("record = { before = '2' }", "`before` takes a number of"),
        ("[signals.y]\rfield = 5", "carriage return"),
    ] {
        let text = format!("[signals]\nx = 't:'\n[alarms.a]\nwhen = 'x > 1'\n{line}\n");
        let error = Signals::parse(&text).unwrap_err();
        assert!(
            error.starts_with("line 5: ") && error.contains(words),
            "{error}"
        );
    }
    for (keys, words) in [
        ("scale = 0,5, unit = 'N'", "write 0.5, not 0,5"),
        ("scale = '0,5'", "`scale` takes a number"),
        ("align = 'yes'", "true or false"),
        ("split = 5", "`split` takes a pointer"),
        ("split = ['agent_id']", "`split` takes a pointer"),
        ("where = 'tank'", "`where` takes pointers"),
        ("time_unit = 'sec'", "\"ms\""),
    ] {
        let text = format!("[signals]\nx = {{ field = 't:', {keys} }}\n");
        let error = Signals::parse(&text).unwrap_err();
        assert!(
            error.starts_with("line 2: ") && error.contains(words),
            "{error}"
        );
    }
}

#[test]
fn split_takes_one_pointer_too() {
    let [one, list] = ["'/id'", "['/id']"]
        .map(|it| Signals::parse(&format!("signals.x = {{ field = 't:', split = {it} }}")));
    assert_eq!(one.unwrap(), list.unwrap());
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_changed_file_is_refused_or_survives_being_written(at in 0..VERSION_1.len(), text in "[-0-9e\"/~\\[(x ]{0,3}") {
        let mut changed = VERSION_1.to_owned();
        changed.replace_range(at..=at, &text);
        if let Ok(signals) = Signals::parse(&changed) {
            prop_assert_eq!(Signals::parse(&edited(&changed, &Signals::default().edits_to(&signals)).unwrap()), Ok(signals));
        }
    }
}

#[test]
fn the_webhook_is_hidden_and_put_back_and_no_error_quotes_it() {
    let text = "[notify]\n# The lab's phone.\nurl = \"https://ntfy.example/t0ken\"\n";
    let (_, webhook) = Signals::parse_with_webhook(text).unwrap();
    assert!(!format!("{webhook:?}").contains("t0ken"));
    let hidden = with_webhook(text, None).unwrap();
    assert_eq!(hidden, "[notify]\n# The lab's phone.\nurl = \"\"\n");
    assert_eq!(Signals::parse_with_webhook(&hidden).unwrap().1, None);
    assert_eq!(with_webhook(&hidden, webhook.as_ref()).unwrap(), text);
    for other in ["", "notify = {}", "[notify]", VERSION_1] {
        let added = with_webhook(other, webhook.as_ref()).unwrap();
        assert_eq!(Signals::parse_with_webhook(&added).unwrap().1, webhook);
    }
    for slip in [
        "[notify]\nurl = https://ntfy.example/t0ken",
        "[notify]\nurl = ntfy.example/t0ken",
        "[notify]\nurl = “https://ntfy.example/t0ken”",
        "[notify]\nurl: 'https://ntfy.example/t0ken'",
        "[notify]\nurl = 'ntfy.example/t0ken'",
        "[notify]\nurl = 'file:///t0ken'",
        "[notify]\nurl = ['https://ntfy.example/t0ken']",
        "[notify]\nuri = 'https://ntfy.example/t0ken'",
        "[notify]\nhttps://ntfy.example/t0ken",
        "notify = 'https://ntfy.example/t0ken'",
        "[alarms.a]\nurl = https://ntfy.example/t0ken",
    ] {
        let error = Signals::parse(slip).unwrap_err();
        assert!(error.contains("url") && !error.contains("t0ken"), "{error}");
    }
}
