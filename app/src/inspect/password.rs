//! `mads-inspect password`.

use std::io::{self, IsTerminal as _, Read as _};
use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use mads_core::password::Password;
use mads_core::settings::{Settings, edit_file};
use mads_core::text::to_exact_text;

use super::{Common, edit, say};
use crate::cli;

const ADVISED_BYTES: usize = 8;
const MAX_LINE_BYTES: u64 = 4096;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The settings file
    file: PathBuf,

    /// Remove the password
    #[arg(long)]
    remove: bool,

    /// Also turn on remote_edit, and open the edit port and the broker's three to other computers
    #[arg(long, conflicts_with = "remove")]
    open: bool,
}

pub fn run(Args { file, remove, open }: &Args, common: &Common) -> anyhow::Result<()> {
    let settings = edit::read(file)?;
    let path = settings.password_file(file);
    let news = if *remove {
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                "There was no password.".to_owned()
            }
            outcome => outcome
                .map(|()| format!("Removed {}.", path.display()))
                .with_context(|| format!("cannot remove {}", path.display()))?,
        }
    } else {
        new_password()?
            .write_verifier(&path, file)
            .with_context(|| format!("cannot write {}", path.display()))?;
        if *open {
            edit_file(file, Settings::opened_for_editing)?;
        }
        let next = match settings.edit_address("broker") {
            _ if *open => {
                " After a relaunch or a restart, anybody on the network can connect as an agent."
            }
            Ok(Some(_)) => "",
            _ => " It counts once [broker] has remote_edit = true.",
        };
        format!(
            "Wrote {}. Whoever knows the password can run code on the agents.{next}",
            path.display()
        )
    };
    Ok(if common.json { Ok(()) } else { say(news) }?)
}

fn new_password() -> anyhow::Result<Password> {
    let text = if io::stdin().is_terminal() {
        let first = rpassword::prompt_password("New edit password: ")?;
        ensure!(
            first == rpassword::prompt_password("The same again: ")?,
            "the two passwords differ"
        );
        first
    } else {
        let mut line = Vec::new();
        io::BufRead::read_until(
            &mut io::stdin().lock().take(MAX_LINE_BYTES),
            b'\n',
            &mut line,
        )?;
        ensure!(
            line.len() < MAX_LINE_BYTES as usize,
            "the password is longer than {MAX_LINE_BYTES} bytes"
        );
        to_exact_text(&line)
            .context("cannot read the password")?
            .trim_end_matches(['\r', '\n'])
            .to_owned()
    };
    ensure!(!text.is_empty(), "the password is empty");
    if text.len() < ADVISED_BYTES {
        cli::complain("mads-inspect: a password of fewer than 8 characters is easy to guess");
    }
    Ok(text.into())
}
