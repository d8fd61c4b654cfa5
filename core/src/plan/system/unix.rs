//! A tree is a session, led by a small shell script. Its input and output are named pipes.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, PipeWriter, Read as _, Write as _};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::OpenOptionsExt as _;
use std::os::unix::process::ExitStatusExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use portable_pty::{PtyPair, PtySize};
use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};

use super::{Exit, Mark, ProcessId, Table};

const LEADER: &str = include_str!("leader.sh");
const PLAIN_SHELL: &str = "/bin/sh";
const INPUT: &str = "in";
const OUTPUT: &str = "out";
/// Its first line is the command's id, and its second the exit code.
const REPORT: &str = "run";
/// Has the id of the program that reads its output.
const OWNER: &str = "owner";

pub(in crate::plan) struct Tree {
    leader: ProcessId,
    members: Vec<ProcessId>,
    /// There is none for a tree that was taken over.
    child: Option<Box<dyn ChildWrapper>>,
    /// A line on it lets the command begin.
    gate: Option<PipeWriter>,
    input: File,
    output: File,
    /// The path of its files, without their extensions.
    stem: PathBuf,
}

impl Tree {
    /// The command begins at [`Self::release`].
    pub(in crate::plan) fn spawn(
        line: &str,
        workdir: &Path,
        has_tty: bool,
        stem: &Path,
        table: &mut Table,
    ) -> io::Result<Self> {
        remove_files(stem);
        make_named_pipe(&stem.with_extension(INPUT))?;
        make_named_pipe(&stem.with_extension(OUTPUT))?;
        let (input, output) = open_pipes(stem)?;
        // A full disk is no reason not to start.
        let _ = note_owner(stem);
        // As a reader of its own output, it is not ended by SIGPIPE while it has no owner.
        let mut both_ways = File::options();
        both_ways.read(true).write(true);
        let its_output = both_ways.open(stem.with_extension(OUTPUT))?;
        let (its_gate, gate) = io::pipe()?;

        let mut command = leader(line, workdir, stem);
        command.stdin(its_gate).stderr(its_output.try_clone()?);
        command.stdout(its_output);
        let terminal = has_tty.then(Terminal::open).transpose()?;
        if let Some(terminal) = &terminal {
            command.arg(&terminal.device);
            command.stderr(terminal.master.try_clone()?);
            command.env("TERM", "xterm-256color");
        }
        let mut child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let Some(leader) = table.look_up(child.id()) else {
            child.kill()?;
            return Err(io::Error::other("the system does not list its process"));
        };
        Ok(Self {
            leader,
            members: Vec::new(),
            child: Some(child),
            gate: Some(gate),
            input,
            output,
            stem: stem.to_owned(),
        })
    }

    pub(in crate::plan) fn release(&mut self) {
        if let Some(mut gate) = self.gate.take() {
            // If the leader has gone, that is seen as its exit.
            let _ = gate.write_all(b"\n");
        }
    }

    /// Fails with what is known of its end, if it no longer runs.
    pub(in crate::plan) fn adopt(
        mark: &Mark,
        stem: &Path,
        table: &mut Table,
    ) -> Result<Self, Exit> {
        if table.look_up(mark.leader.pid) != Some(mark.leader) {
            return Err(reported_exit(stem));
        }
        // A full disk is no reason to lose the process.
        let _ = note_owner(stem);
        // With its pipes deleted it can still be watched and ended.
        let nowhere = || Ok((File::create("/dev/null")?, File::open("/dev/null")?));
        let pipes: io::Result<_> = open_pipes(stem).or_else(|_| nowhere());
        let (input, output) = pipes.map_err(|_| Exit { code: None })?;
        Ok(Self {
            leader: mark.leader,
            members: Vec::new(),
            child: None,
            gate: None,
            input,
            output,
            stem: stem.to_owned(),
        })
    }

    pub(in crate::plan) fn mark(&self) -> Mark {
        Mark {
            leader: self.leader,
            handles: Vec::new(),
        }
    }

    /// The command's own id, once that is known.
    pub(in crate::plan) fn pid(&self) -> Option<u32> {
        reported(&self.stem, 0)
    }

    /// Takes what it has printed, without waiting.
    pub(in crate::plan) fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.output.read(buffer).unwrap_or(0)
    }

    /// Gives it as much input as there is room for.
    pub(in crate::plan) fn write(&mut self, bytes: &[u8]) -> usize {
        self.input.write(bytes).unwrap_or(0)
    }

    pub(in crate::plan) fn exit(&mut self, table: &mut Table) -> Option<Exit> {
        match self.child.as_mut().map(|child| child.try_wait()) {
            Some(Ok(status)) => status.map(|status| Exit {
                code: status.code().or(status.signal().map(|signal| 128 + signal)),
            }),
            _ if table.look_up(self.leader.pid) == Some(self.leader) => None,
            _ => Some(reported_exit(&self.stem)),
        }
    }

    /// As of the table's last refresh. One that has left the session stays a member.
    pub(in crate::plan) fn members(&mut self, table: &Table) -> &[ProcessId] {
        self.members = table.family(self.leader, &self.members);
        &self.members
    }

    pub(in crate::plan) fn is_gone(&mut self, table: &Table) -> bool {
        self.members(table).is_empty()
    }

    /// The table must be fresh, so that no number has been given out again.
    pub(in crate::plan) fn terminate(&mut self, table: &Table) {
        self.signal(libc::SIGTERM, table);
        // One that is suspended would not act on that.
        self.signal(libc::SIGCONT, table);
    }

    pub(in crate::plan) fn kill(&mut self, table: &Table) {
        self.signal(libc::SIGKILL, table);
    }

    /// Each member gets it once, since a second SIGTERM makes many programs skip their clean end.
    #[expect(unsafe_code, reason = "a tree that was taken over has no handle")]
    fn signal(&mut self, signal: i32, table: &Table) {
        let group = self.leader.pid.cast_signed();
        let mut targets = Vec::new();
        for member in self.members(table) {
            let pid = member.pid.cast_signed();
            // SAFETY: it takes and returns only numbers.
            let is_in_group = unsafe { libc::getpgid(pid) } == group;
            targets.push(if is_in_group { -group } else { pid });
        }
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            // SAFETY: it takes only numbers.
            unsafe { libc::kill(target, signal) };
        }
    }

    /// For when it is gone.
    pub(in crate::plan) fn clean_up(self) {
        remove_files(&self.stem);
    }
}

fn leader(line: &str, workdir: &Path, stem: &Path) -> Command {
    let shell = users_shell();
    let statements = LEADER.lines().map(str::trim);
    let statements = Vec::from_iter(statements.filter(|it| !it.starts_with('#')));
    let mut command = Command::new(PLAIN_SHELL);
    command
        .args(["-c", &statements.join("\n"), "sh"])
        .arg(&shell);
    command.args([stem.with_extension(INPUT), stem.with_extension(REPORT)]);
    command.current_dir(workdir);
    super::unbuffer_python(&mut command);
    let mut line = line.to_owned();
    let environment = workdir.join(".venv");
    if environment.join("bin").is_dir() {
        command.env("VIRTUAL_ENV", environment);
        // A login shell sets its own path, so this has to come after that.
        let first = if shell.as_os_str().as_bytes().ends_with(b"csh") {
            r#"setenv PATH "${VIRTUAL_ENV}/bin:${PATH}"; "#
        } else {
            r#"export PATH="$VIRTUAL_ENV/bin:$PATH"; "#
        };
        line.insert_str(0, first);
    }
    // As an argument, it would make a search for the command find two processes.
    command.env("MADS_STUDIO_COMMAND", line);
    command
}

/// A service's user has a shell that refuses everything.
fn users_shell() -> PathBuf {
    let shell = PathBuf::from(std::env::var_os("SHELL").unwrap_or_default());
    if shell.is_file() && !shell.ends_with("nologin") && !shell.ends_with("false") {
        shell
    } else {
        PLAIN_SHELL.into()
    }
}

struct Terminal {
    master: OwnedFd,
    device: PathBuf,
    _pair: PtyPair,
}

impl Terminal {
    #[expect(unsafe_code, reason = "the library gives only a raw descriptor")]
    fn open() -> io::Result<Self> {
        let size = PtySize {
            rows: 40,
            cols: 120,
            ..PtySize::default()
        };
        let pair = portable_pty::native_pty_system().openpty(size);
        let pair = pair.map_err(io::Error::other)?;
        let (Some(descriptor), Some(device)) = (pair.master.as_raw_fd(), pair.master.tty_name())
        else {
            return Err(io::Error::other("the system has no terminal to give"));
        };
        // SAFETY: `pair` keeps the descriptor open while it is borrowed.
        let master = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
        Ok(Self {
            master,
            device,
            _pair: pair,
        })
    }
}

#[expect(unsafe_code, reason = "the standard library cannot")]
fn make_named_pipe(path: &Path) -> io::Result<()> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` ends with a zero, and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } == 0 {
        return Ok(());
    }
    let cause = io::Error::last_os_error();
    let text = format!("cannot make {}: {cause}", path.display());
    Err(io::Error::new(cause.kind(), text))
}

/// Our ends of its input and its output.
fn open_pipes(stem: &Path) -> io::Result<(File, File)> {
    let mut options = File::options();
    options.read(true).custom_flags(libc::O_NONBLOCK);
    let output = options.open(stem.with_extension(OUTPUT))?;
    let input = options.write(true).open(stem.with_extension(INPUT))?;
    Ok((input, output))
}

fn note_owner(stem: &Path) -> io::Result<()> {
    fs::write(stem.with_extension(OWNER), std::process::id().to_string())
}

fn remove_files(stem: &Path) {
    for extension in [INPUT, OUTPUT, REPORT, OWNER] {
        let _ = fs::remove_file(stem.with_extension(extension));
    }
}

fn reported<T: std::str::FromStr>(stem: &Path, line: usize) -> Option<T> {
    let report = fs::read_to_string(stem.with_extension(REPORT)).ok()?;
    report.lines().nth(line)?.parse().ok()
}

fn reported_exit(stem: &Path) -> Exit {
    Exit {
        code: reported(stem, 1),
    }
}
