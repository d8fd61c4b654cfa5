use proptest::prelude::*;

use super::*;

fn write(screens: &mut Screens, name: &str, bytes: &[u8]) {
    screens.change(name, |screen, revision| {
        screen.write(bytes, 1.5, revision, |_| {});
    });
}

fn texts(output: &Output) -> Vec<&str> {
    output.lines.iter().map(|it| it.text.as_str()).collect()
}

#[test]
fn status_lines_are_redrawn_in_place() {
    let cases: [(&str, &[&str]); 7] = [
        ("a\r\n\nb", &["a", "", "b"]),
        ("10%\r100%\n", &["100%"]),
        (
            "x\na 1\nb 1\n\x1b[2A\x1b[Ka 2\n\x1b[2Kb 2\n",
            &["x", "a 2", "b 2"],
        ),
        ("a\nb\x1b[A\rc\nd\ne", &["c", "d", "e"]),
        ("kept\x1b[K\n\x1b[99Anew", &["new"]),
        ("a\tb\x07\x1b]0;title\x07\x1b[?25lè", &["a       bè"]),
        ("\x1b[A\x1b[2K", &[]),
    ];
    for (printed, expected) in cases {
        let mut screens = Screens::default();
        write(&mut screens, "a", printed.as_bytes());
        let output = screens.after(0, &["a".into()]);
        assert_eq!(texts(&output), expected, "{printed:?}");
    }
}

#[test]
fn a_follower_gets_only_what_has_changed_and_in_order() {
    let names = ["a".to_owned(), "b".to_owned()];
    let mut screens = Screens::default();
    write(&mut screens, "a", b"old\n1%");
    let first = screens.after(0, &names);
    write(&mut screens, "b", b"other\n");
    write(&mut screens, "a", b"\r2%\n");
    let second = screens.after(first.revision, &names);
    assert_eq!(texts(&second), ["2%", "other"]);
    assert_eq!(second.lines[0].number, first.lines[1].number);
    assert!(first.lines[1].is_open && !second.lines[0].is_open);
}

#[test]
fn colours_and_times_come_back_from_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let stem = folder.path().join("a");
    let mut log = LogFile::at(&stem);
    let mut screen = Screen::default();
    let printed = b"\x1b[1;31mred\x1b[0m plain \x1b[48;5;1;38;2;255;0;0mtrue\n";
    screen.note("Started", 1.25, &mut 0, |line| log.add(line));
    screen.write(printed, 1.5, &mut 0, |line| log.add(line));
    log.flush().unwrap();
    let fixture = include_str!("../../../../tests/fixtures/output-v1.log");
    let stored = std::fs::read_to_string(stem.with_extension("log")).unwrap();
    assert_eq!(stored, fixture);

    let mut again = Screen::default();
    LogFile::replay(&log.latest(), &mut again, &mut 0);
    let lines = Vec::from_iter(again.lines());
    assert!(lines[0].is_note);
    assert_eq!((lines[1].time, &*lines[1].text), (1.5, "red plain true"));
    let colours = lines[1].spans.iter().map(|it| (it.start, it.style.colour));
    assert_eq!(
        Vec::from_iter(colours),
        [(0, Some(1)), (3, None), (10, Some(196))]
    );
}

#[test]
fn endless_output_is_bounded_in_memory_and_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let mut log = LogFile::at(&folder.path().join("a"));
    let mut screen = Screen::default();
    for flood in ["y\n".repeat(60_000), "x".repeat(300_000)] {
        screen.write(flood.as_bytes(), 1.0, &mut 0, |line| log.add(line));
        log.flush().unwrap();
        let bytes: usize = screen.lines().map(|it| it.text.len()).sum();
        assert!(screen.lines().count() <= screen::MAX_LINES);
        assert!(bytes <= screen::MAX_BYTES + screen::MAX_LINE_BYTES);
    }
    let files = folder.path().read_dir().unwrap();
    let sizes = Vec::from_iter(files.map(|it| it.unwrap().metadata().unwrap().len()));
    assert!(sizes.len() == 2 && sizes.iter().all(|&it| it <= log::MAX_FILE_BYTES));

    let endless_title = format!("\x1b]0;{}\nback\n", "t".repeat(5000));
    screen.write(endless_title.as_bytes(), 1.0, &mut 0, |_| {});
    assert_eq!(screen.last_words(1), ["back"]);
}

#[test]
fn a_character_that_does_not_fit_a_line_begins_the_next() {
    let mut screen = Screen::default();
    let start = "x".repeat(screen::MAX_LINE_BYTES - 1);
    screen.write(format!("{start}é").as_bytes(), 1.0, &mut 0, |_| {});
    let lines = Vec::from_iter(screen.lines().map(|it| it.text.as_str()));
    assert_eq!(lines, [&start, "é"]);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_bytes_give_printable_lines_however_they_are_cut(
        text in "(a|é|\n|\r|\t|\u{9b}|\x1b|\\[|;|2|31|38|A|K|m|\x1b\\[A|\x1b\\[32m){0,40}",
        cut in 1..5_usize,
    ) {
        let mut screens = Screens::default();
        write(&mut screens, "whole", text.as_bytes());
        for piece in text.as_bytes().chunks(cut) {
            write(&mut screens, "cut", piece);
        }
        let whole = screens.after(0, &["whole".into()]);
        let cut = screens.after(0, &["cut".into()]);
        prop_assert_eq!(texts(&whole), texts(&cut));
        for line in &whole.lines {
            prop_assert!(!line.text.contains(char::is_control));
            prop_assert!(line.spans.iter().all(|it| line.text.is_char_boundary(it.start.into())));
        }
    }
}
