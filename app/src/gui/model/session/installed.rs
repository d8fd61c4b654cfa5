//! Where MADS itself is installed on this computer.

use std::path::{Path, PathBuf};

/// A program that is started by a double-click has a shorter `PATH` than a terminal.
const USUAL_PREFIXES: [&str; 3] = ["/usr/local", "/opt/homebrew", "/usr"];

/// The `mads.ini` of each installation that has one.
pub(super) fn settings_files() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path =
        std::env::split_paths(&path).filter_map(|programs| Some(programs.parent()?.to_owned()));
    let on_windows = std::env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join("MADS"));
    settings_files_in(
        on_path
            .chain(USUAL_PREFIXES.map(PathBuf::from))
            .chain(on_windows),
    )
}

fn settings_files_in(prefixes: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = Vec::new();
    for file in prefixes.map(|prefix| prefix.join("etc").join("mads.ini")) {
        if file.is_file() && prefix_of(&file).is_some() && !files.contains(&file) {
            files.push(file);
        }
    }
    files
}

/// The installation that a settings file is part of. Its keys and attachments are found from there.
pub(super) fn prefix_of(file: &Path) -> Option<PathBuf> {
    let prefix = file
        .parent()
        .filter(|folder| folder.ends_with("etc"))?
        .parent()?;
    let program = prefix
        .join("bin")
        .join(format!("mads{}", std::env::consts::EXE_SUFFIX));
    program.is_file().then(|| prefix.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_with_the_program_and_the_file_is_an_installation() {
        let root = tempfile::tempdir().unwrap();
        let program = format!("bin/mads{}", std::env::consts::EXE_SUFFIX);
        for (prefix, file) in [
            ("whole é", &*program),
            ("whole é", "etc/mads.ini"),
            ("a", &program),
            ("b", "etc/mads.ini"),
        ] {
            let path = root.path().join(prefix).join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let found = settings_files_in(
            ["a", "whole é", "b", "whole é"]
                .iter()
                .map(|name| root.path().join(name)),
        );
        assert_eq!(found, [root.path().join("whole é/etc/mads.ini")]);
    }
}
