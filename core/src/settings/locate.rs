//! Where MADS keeps things, relative to its programs.

use std::path::{Path, PathBuf};

/// The folder of an installed MADS, with `bin` and `etc` in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix {
    programs: PathBuf,
    etc: PathBuf,
}

impl Prefix {
    /// The installation in `folder`.
    pub fn at(folder: &Path) -> Self {
        Self {
            programs: folder.join("bin"),
            etc: folder.join("etc"),
        }
    }

    /// The installation that the running program is part of.
    pub fn of_this_program() -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        let programs = program.parent().unwrap_or(Path::new("."));
        Self {
            programs: programs.to_owned(),
            etc: programs.parent().unwrap_or(programs).join("etc"),
        }
    }

    /// Where `mads.ini` and the keys are by default.
    pub fn etc(&self) -> &Path {
        &self.etc
    }

    /// The settings file when none is named: `mads.ini` in the current folder, else in `etc`.
    pub fn find_settings(&self) -> Option<PathBuf> {
        let candidates = ["mads.ini".into(), self.etc.join("mads.ini")];
        candidates.into_iter().find(|path| path.exists())
    }

    /// The file that an `attachment` key names. A relative one starts at the programs' folder.
    pub(crate) fn attachment(&self, written: &str) -> PathBuf {
        // Going through `bin` would fail in an installation that has none.
        match (
            Path::new(written).strip_prefix(".."),
            self.programs.parent(),
        ) {
            (Ok(rest), Some(above)) => above.join(rest),
            _ => self.programs.join(written),
        }
    }
}

/// The section that a broker started as `program` reads: its name after the last `-`.
pub fn section_of_program(program: &Path) -> String {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit('-').next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_section_is_named_after_the_program() {
        assert_eq!(
            section_of_program(Path::new("/my-bin/mads-broker2")),
            "broker2"
        );
        assert_eq!(section_of_program(Path::new("mads-broker.exe")), "broker");
    }

    #[test]
    fn a_relative_attachment_starts_at_the_programs() {
        let prefix = Prefix::at(Path::new("/opt/mads"));
        assert_eq!(
            prefix.attachment("f.plugin"),
            Path::new("/opt/mads/bin/f.plugin")
        );
        assert_eq!(prefix.attachment("../lib/f"), Path::new("/opt/mads/lib/f"));
        assert_eq!(prefix.attachment("/srv/f"), Path::new("/srv/f"));
    }
}
