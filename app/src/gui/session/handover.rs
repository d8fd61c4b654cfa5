//! Leaves `mads-broker` running when the window closes.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};
use mads_core::settings::{Draft, DraftStore};

use super::opening::{Hosted, Opening, Risks};
use super::{Session, SessionOutcome};
use crate::gui::Args;
use crate::gui::effects::Effects;
use crate::gui::shell::ShellIntent;
use crate::gui::shell::preferences::FileMemory;

const START_TIME: Duration = Duration::from_secs(10);

/// If the other program does not start, the window takes the network back.
pub(super) fn start(session: Session, args: &Args, effects: &mut Effects) {
    let Some(memory) = session.broker.file().cloned() else {
        return session.close(effects, |outbox| outbox.send(SessionOutcome::Closed));
    };
    let folder = effects
        .preferences_file()
        .folder()
        .map_or_else(std::env::temp_dir, Path::to_owned);
    let (text, store) = (
        session.settings.draft.saved().to_owned(),
        session.settings.store().cloned(),
    );
    let (args, preferences) = (args.clone(), effects.preferences_file().clone());
    session.close(effects, move |outbox| {
        let history = store.as_ref().map(DraftStore::history_path);
        match start_headless(
            &memory,
            &args,
            history.as_deref(),
            &folder.join("mads-broker.log"),
        ) {
            Ok(process) => {
                // Without this note, the next window only offers to take over.
                let _ = preferences
                    .update(|it| it.amend(&memory, |file| file.handed_to = Some(process)));
                outbox.request(ShellIntent::Quit);
            }
            Err(error) => {
                let hosted = Hosted {
                    draft: Draft::new(text),
                    memory,
                    store,
                    purpose: super::opening::Purpose::Serving,
                    demo: None,
                };
                let opening = Opening::hosted(hosted, Risks::default());
                outbox.send(SessionOutcome::NotHandedOver(opening, format!("{error:#}")));
            }
        }
    });
}

/// Returns its process.
fn start_headless(
    memory: &FileMemory,
    args: &Args,
    history: Option<&Path>,
    log_path: &Path,
) -> anyhow::Result<u32> {
    let name = format!("mads-broker{}", std::env::consts::EXE_SUFFIX);
    let program = std::env::current_exe()?.with_file_name(name);
    let log =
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
    if let Some(path) = history {
        command.arg("--history").arg(path);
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
    let start = Instant::now();
    // The broker outlives this program, so it writes to a file, which has to be polled.
    while start.elapsed() < START_TIME {
        let has_ended = child.try_wait()?.is_some();
        let said = fs::read_to_string(log_path).unwrap_or_default();
        if has_ended {
            bail!("{}", said.lines().last().unwrap_or("it ended at once"));
        } else if said.contains("Running as daemon") {
            return Ok(child.id());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait()?;
    bail!("it did not start within {} s", START_TIME.as_secs())
}
