//! Notices when a program that a command names has been rebuilt or edited.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::{Launch, command_line};

/// Other files that a command names are its data, which it may write itself.
const EXTENSIONS: [&str; 14] = [
    "plugin", "so", "dylib", "dll", "exe", "fmu", "jar", "py", "js", "lua", "r", "jl", "sh", "bat",
];
/// MADS and Windows add these to a name that has none.
const IMPLIED: [&str; 3] = ["", ".plugin", ".exe"];
const MAX_FILES: usize = 16;

#[derive(Debug)]
pub(super) struct ProgramFiles(Vec<ProgramFile>);

#[derive(Debug)]
struct ProgramFile {
    word: String,
    path: PathBuf,
    /// There is none if it had changed before this broker took the run over.
    at_start: Option<SystemTime>,
    at_last_look: Option<SystemTime>,
}

impl ProgramFiles {
    /// `adopted_since` is the start of a run that another broker began.
    pub(super) fn of(launch: &Launch, adopted_since: Option<f64>) -> Self {
        let is_from_before = |time: &SystemTime| {
            let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            adopted_since.is_none_or(|since| seconds.as_secs_f64() <= since)
        };
        let mut files = Vec::new();
        for word in command_line::words(&launch.command) {
            let paths = IMPLIED.map(|end| Path::new(&launch.workdir).join(format!("{word}{end}")));
            if let Some(path) = paths.into_iter().find(|it| is_program(it)) {
                files.push(ProgramFile {
                    word,
                    at_start: modified(&path).filter(is_from_before),
                    at_last_look: None,
                    path,
                });
            }
        }
        files.truncate(MAX_FILES);
        Self(files)
    }

    /// One that has changed, and is as it was at the last call, so that its build is over.
    pub(super) fn rebuilt(&mut self) -> Option<String> {
        let mut rebuilt = None;
        for file in &mut self.0 {
            let now = modified(&file.path);
            if now.is_some() && now != file.at_start && now == file.at_last_look {
                rebuilt = Some(file.word.clone());
            }
            file.at_last_look = now;
        }
        rebuilt
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

fn is_program(path: &Path) -> bool {
    let Ok(metadata) = fs::metadata(path) else {
        return false;
    };
    #[cfg(unix)]
    let is_executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0;
    #[cfg(windows)]
    let is_executable = false;
    let is_of_program = match path.extension() {
        Some(extension) => EXTENSIONS
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it)),
        None => is_executable,
    };
    metadata.is_file() && is_of_program
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_counts_once_it_has_settled_and_data_never_does() {
        let folder = tempfile::tempdir().unwrap();
        let touch = |name: &str, seconds| {
            let file = fs::File::create(folder.path().join(name)).unwrap();
            let time = UNIX_EPOCH + std::time::Duration::from_secs(seconds);
            file.set_modified(time).unwrap();
        };
        touch("wind.plugin", 10);
        touch("out.csv", 10);
        let launch = Launch {
            command: "mads filter wind > out.csv".to_owned(),
            workdir: folder.path().display().to_string(),
        };
        let mut files = ProgramFiles::of(&launch, None);
        touch("out.csv", 20);
        assert_eq!([files.rebuilt(), files.rebuilt()], [None, None]);
        touch("wind.plugin", 20);
        let mut adopted = ProgramFiles::of(&launch, Some(15.0));
        for files in [&mut files, &mut adopted] {
            assert_eq!(
                [files.rebuilt(), files.rebuilt()],
                [None, Some("wind".into())]
            );
        }
    }
}
