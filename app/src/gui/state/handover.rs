//! Leaves `mads-broker` running when the window closes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};

use super::{Opening, State};
use crate::gui::Args;
use crate::gui::action::Action;
use crate::gui::preferences::FileMemory;

const START_TIME: Duration = Duration::from_secs(10);

impl State {
    /// If the other program does not start, the window takes the network back.
    pub(super) fn hand_over(&mut self) {
        let Some(memory) = self.hosted().map(|hosted| hosted.memory.clone()) else {
            return;
        };
        let folder: PathBuf = self
            .preferences_file
            .folder()
            .map_or_else(std::env::temp_dir, Path::to_owned);
        let (args, ended) = (self.args.clone(), self.end_session());
        self.is_opening = true;
        self.jobs.run(move || {
            // Taking the session apart drops it, which frees the ports.
            let (text, vault) = ended
                .map(|session| {
                    (
                        session.editor.saved().to_owned(),
                        session.hosted().and_then(|hosted| hosted.vault.clone()),
                    )
                })
                .unwrap_or_default();
            Some(
                match start_headless(&memory, &args, &folder.join("mads-broker.log")) {
                    Ok(()) => Action::Quit,
                    Err(error) => Action::Sequence(vec![
                        Action::Begin(Box::new(Opening::Host {
                            text,
                            memory,
                            vault,
                            draft: None,
                            doubt: None,
                            demo: None,
                        })),
                        Action::error(format!("mads-broker did not take over: {error:#}")),
                    ]),
                },
            )
        });
    }
}

fn start_headless(memory: &FileMemory, args: &Args, log_path: &Path) -> anyhow::Result<()> {
    let name: String = format!("mads-broker{}", std::env::consts::EXE_SUFFIX);
    let program: PathBuf = std::env::current_exe()?.with_file_name(name);
    let log: File =
        File::create(log_path).with_context(|| format!("cannot write {}", log_path.display()))?;

    let mut command = Command::new(&program);
    command
        .args(["--daemon", &format!("--room={}", memory.room), "--settings"])
        .arg(&memory.path);
    if memory.encrypted {
        command
            .args([&format!("--crypto={}", memory.key_name), "--keys_dir"])
            .arg(&memory.key_folder);
    }
    if let Some(prefix) = &memory.prefix {
        command.arg("--prefix").arg(prefix);
    }
    command.args(args.broker.no_discovery.then_some("--no-discovery"));
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    // Out of reach of a Ctrl-C in the terminal that started the window.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0000_0008);

    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let start: Instant = Instant::now();
    while start.elapsed() < START_TIME {
        let has_ended: bool = child.try_wait()?.is_some();
        let said: String = fs::read_to_string(log_path).unwrap_or_default();
        if has_ended {
            bail!("{}", said.lines().last().unwrap_or("it ended at once"));
        } else if said.contains("Running as daemon") {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait()?;
    bail!("it did not start within {} s", START_TIME.as_secs())
}
