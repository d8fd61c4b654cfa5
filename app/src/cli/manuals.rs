//! `PROGRAM --write-manuals DIR`: man pages and shell completions, for those who make packages.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use clap_complete::Shell;

pub struct Request {
    /// As invoked, since a package may install a program under a second name.
    program: String,
    /// Stands for `/usr/share`.
    share: PathBuf,
}

/// This is not one of the parser's flags, which would then also appear in the manuals.
pub fn requested() -> Option<Request> {
    let words: Vec<OsString> = std::env::args_os().collect();
    match words.as_slice() {
        [program, flag, share] if flag == "--write-manuals" => Some(Request {
            program: Path::new(program).file_stem()?.to_str()?.to_owned(),
            share: share.into(),
        }),
        _ => None,
    }
}

impl Request {
    pub fn write(&self, command: clap::Command) -> anyhow::Result<()> {
        self.write_files(command.name(&self.program))
            .with_context(|| format!("cannot write the manuals in {}", self.share.display()))
    }

    fn write_files(&self, mut command: clap::Command) -> std::io::Result<()> {
        let name = &self.program;
        let pages = self.share.join("man/man1");
        fs::create_dir_all(&pages)?;
        clap_mangen::generate_to(command.clone(), pages)?;

        for (shell, folder, file) in [
            (Shell::Bash, "bash-completion/completions", name.to_owned()),
            (Shell::Zsh, "zsh/site-functions", format!("_{name}")),
            (
                Shell::Fish,
                "fish/vendor_completions.d",
                format!("{name}.fish"),
            ),
        ] {
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(shell, &mut command, name, &mut script);
            let folder = self.share.join(folder);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(file), script)?;
        }
        Ok(())
    }
}
