//! Checks that views and the policy name nothing that could have an effect.

use std::path::{Path, PathBuf};

/// What could change something, or wait.
const EFFECTS: &[&str] = &[
    "Effects", "Outbox", "claim", "Admin", "Worker", "fs", "thread",
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Checks that no file in `folder` for which `applies` is true uses a banned name.
#[track_caller]
fn check(folder: &str, applies: impl Fn(&str) -> bool, banned: &[&str]) {
    let mut checked = 0;
    for path in files_in(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src/gui")
            .join(folder),
    ) {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: String = lines
            .filter(|line| !line.trim().starts_with("//"))
            .map(|line| format!("{line} "))
            .collect();
        if applies(&code) && !path.ends_with("tests.rs") {
            checked += 1;
            let mut names = code.split(|c: char| !c.is_alphanumeric() && c != '_');
            let found = names.find(|name| banned.contains(name));
            assert_eq!(found, None, "in {}", path.display());
        }
    }
    assert!(checked > 0);
}

#[test]
fn a_view_can_only_push_intents() {
    for folder in ["pages", "parts", "shell", "kit"] {
        check(folder, |code| code.contains("&mut Ui"), EFFECTS);
    }
}

#[test]
fn the_policy_has_no_effects() {
    check("model/confirm", |_| true, EFFECTS);
}
