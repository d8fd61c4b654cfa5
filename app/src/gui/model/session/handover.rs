//! Leaves `mads-broker` running when the window closes.

use std::io::{self, BufRead as _, BufReader, PipeReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, bail};
use mads_core::broker::StateFolder;
use mads_core::settings::Draft;
use mads_core::{Worker, broker};

use super::Session;
use super::opening::{Hosted, Opening, Risks};
use super::phase::SessionOutcome;
use crate::gui::model::args::Args;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::ShellIntent;
use crate::gui::model::preferences::FileMemory;

const START_TIME: Duration = Duration::from_secs(10);

/// If the other program does not start, the window takes the network back.
pub(super) fn start(session: Session, args: &Args, effects: &mut Effects) {
    let Some(memory) = session.broker.file().cloned() else {
        return session.close(effects, |outbox| outbox.send(SessionOutcome::Closed));
    };
    let text = session.settings.draft.saved().to_owned();
    let store = session.settings.store().cloned();
    let args = args.clone();
    let preferences = effects.preferences_file().clone();
    session.broker.drive(effects, |admin, _| {
        let _stopped_in_any_case = admin.command(broker::Command::HandOver);
    });
    session.close(effects, move |outbox| {
        let state = args.state_folder(&memory.real_path, store.as_ref());
        match start_headless(
            &memory,
            &args,
            state.as_ref(),
            preferences.broker_log().as_deref(),
        ) {
            Ok(process) => {
                // Without this note, the next window only offers to take over.
                let _ = preferences
                    .update(|it| it.amend(&memory, |file| file.handed_to = Some(process)));
                outbox.request(ShellIntent::Quit);
            }
            Err(error) => {
                let hosted = Hosted {
                    draft_problem: None,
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
    state: Option<&StateFolder>,
    log: Option<&Path>,
) -> anyhow::Result<u32> {
    let name = format!("mads-broker{}", std::env::consts::EXE_SUFFIX);
    let program = std::env::current_exe()?.with_file_name(name);

    let mut command = Command::new(&program);
    command
        .args(["--daemon", &format!("--room={}", memory.room), "--settings"])
        .arg(&memory.path);
    command.arg("--continue-plan").arg(memory.plan_path());
    if memory.encrypted {
        command
            .args([&format!("--crypto={}", memory.key_name), "--keys_dir"])
            .arg(&memory.key_folder);
    }
    if let Some(prefix) = &memory.prefix {
        command.arg("--prefix").arg(prefix);
    }
    if let Some(folder) = state {
        command.arg("--state").arg(folder.path());
    }
    if let Some(path) = log {
        command.arg("--log").arg(path);
    }
    command.args(args.broker.no_discovery.then_some("--no-discovery"));
    let (output, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    // Out of reach of a Ctrl-C in the terminal that started the window.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0000_0008);

    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    // The command holds the pipe open, which would hide the end of the program.
    drop(command);
    let (outcome, started) = crossbeam_channel::bounded(1);
    let _reader = Worker::spawn("hand-over", move |_| {
        let _ = outcome.send(wait_until_running(output));
    })?;
    let failure = match started.recv_timeout(START_TIME) {
        Ok(Ok(())) => return Ok(child.id()),
        Ok(Err(last_line)) => last_line,
        Err(_) => format!("it did not start within {} s", START_TIME.as_secs()),
    };
    child.kill()?;
    child.wait()?;
    bail!(failure)
}

/// Fails with the last line, if the output ends first.
fn wait_until_running(output: PipeReader) -> Result<(), String> {
    let mut last_line = "it ended at once".to_owned();
    for line in BufReader::new(output).lines().map_while(Result::ok) {
        if line.starts_with("Running as daemon") {
            return Ok(());
        }
        last_line = line;
    }
    Err(last_line)
}
