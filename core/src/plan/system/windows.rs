//! A tree is a job. Its leader is given copies of our handles, which keep its pipes open when we
//! have gone, and from which the next owner takes its own.

#![expect(unsafe_code, reason = "no library passes handles between processes")]

use std::any::Any;
use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::os::windows::io::{
    AsHandle as _, AsRawHandle as _, BorrowedHandle, FromRawHandle as _, OwnedHandle,
};
use std::os::windows::process::CommandExt as _;
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};

use process_wrap::std::{CommandWrap, CreationFlags, JobObject, JobObjectChild, resume_process};
use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, HANDLE, WAIT_OBJECT_0,
};
use windows_sys::Win32::System::JobObjects::{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JobObjectBasicAccountingInformation,
    QueryInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Pipes::{
    CreatePipe, PIPE_NOWAIT, PeekNamedPipe, SetNamedPipeHandleState,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess,
    GetExitCodeProcess, OpenProcess, PROCESS_DUP_HANDLE, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::{Exit, Mark, ProcessId, Table};

const PIPE_BYTES: u32 = 64 << 10;

pub(in crate::plan) struct Tree {
    mark: Mark,
    members: Vec<ProcessId>,
    leader: OwnedHandle,
    job: OwnedHandle,
    input: File,
    output: File,
}

impl Tree {
    /// The command begins at [`Self::release`]. It gets pipes, whatever it asks for.
    pub(in crate::plan) fn spawn(
        line: &str,
        workdir: &Path,
        _has_tty: bool,
        _stem: &Path,
        table: &mut Table,
    ) -> io::Result<Self> {
        let (its_input, input) = pipe()?;
        let (output, its_output) = pipe()?;
        // SAFETY: the handle is open, and the mode outlives the call.
        check(unsafe {
            SetNamedPipeHandleState(input.as_raw_handle(), &PIPE_NOWAIT, null(), null())
        })?;
        let mut command = Command::new("cmd.exe");
        command.raw_arg(format!("/S /C \"{}\"", for_cmd(line, workdir)));
        command.current_dir(workdir).stdin(its_input);
        command.stdout(its_output.try_clone()?).stderr(its_output);
        super::unbuffer_python(&mut command);
        let flags = CreationFlags(CREATE_SUSPENDED | CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP);
        let mut child = CommandWrap::from(command)
            .wrap(flags)
            .wrap(JobObject)
            .spawn()?;

        let keep = || {
            let in_job = (&*child as &dyn Any).downcast_ref::<JobObjectChild>();
            let (Some(in_job), Some(leader), Some(id)) =
                (in_job, child.process_handle(), table.look_up(child.id()))
            else {
                return Err(io::Error::other("the system does not list its process"));
            };
            let job = in_job.job_handle().as_handle();
            let handles = [job, input.as_handle(), output.as_handle()];
            let left = handles.into_iter().map(|it| leave_with(leader, it));
            Ok(Self {
                mark: Mark {
                    leader: id,
                    handles: left.collect::<io::Result<_>>()?,
                },
                members: Vec::new(),
                leader: leader.try_clone_to_owned()?,
                job: job.try_clone_to_owned()?,
                input,
                output,
            })
        };
        keep().inspect_err(|_| _ = child.start_kill())
    }

    pub(in crate::plan) fn release(&mut self) {
        if resume_process(self.leader.as_handle()).is_err() {
            self.end_job();
        }
    }

    /// Fails with what is known of its end, if it no longer runs.
    pub(in crate::plan) fn adopt(
        mark: &Mark,
        _stem: &Path,
        table: &mut Table,
    ) -> Result<Self, Exit> {
        Self::open(mark, table).ok_or(Exit { code: None })
    }

    fn open(mark: &Mark, table: &mut Table) -> Option<Self> {
        let rights = PROCESS_DUP_HANDLE | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
        // SAFETY: it takes only numbers, and nobody else owns the handle that it returns.
        let leader = unsafe {
            let handle = OpenProcess(rights, 0, mark.leader.pid);
            (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))?
        };
        // While the handle is open, no other process can get that number.
        if table.look_up(mark.leader.pid) != Some(mark.leader) {
            return None;
        }
        let [job, input, output] = mark.handles[..] else {
            return None;
        };
        let take = |handle| take_from(leader.as_handle(), handle).ok();
        Some(Self {
            mark: mark.clone(),
            members: Vec::new(),
            job: take(job)?,
            input: take(input)?.into(),
            output: take(output)?.into(),
            leader,
        })
    }

    pub(in crate::plan) fn mark(&self) -> Mark {
        self.mark.clone()
    }

    /// That of the `cmd.exe` which runs the command.
    pub(in crate::plan) fn pid(&self) -> Option<u32> {
        Some(self.mark.leader.pid)
    }

    /// Takes what it has printed, without waiting.
    pub(in crate::plan) fn read(&mut self, buffer: &mut [u8]) -> usize {
        let mut waiting = 0;
        let pipe = self.output.as_raw_handle();
        // SAFETY: the handle is open, and only `waiting` is written.
        unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
        match buffer.len().min(waiting as usize) {
            0 => 0,
            count => self.output.read(&mut buffer[..count]).unwrap_or(0),
        }
    }

    /// Gives it as much input as there is room for.
    pub(in crate::plan) fn write(&mut self, bytes: &[u8]) -> usize {
        self.input.write(bytes).unwrap_or(0)
    }

    pub(in crate::plan) fn exit(&mut self, _table: &mut Table) -> Option<Exit> {
        let leader = self.leader.as_raw_handle();
        let mut code = 0;
        // SAFETY: the handle is open, and only `code` is written.
        unsafe {
            if WaitForSingleObject(leader, 0) != WAIT_OBJECT_0 {
                return None;
            }
            let is_known = GetExitCodeProcess(leader, &mut code) != 0;
            Some(Exit {
                code: is_known.then_some(code.cast_signed()),
            })
        }
    }

    /// As of the table's last refresh.
    pub(in crate::plan) fn members(&mut self, table: &Table) -> &[ProcessId] {
        self.members = table.family(self.mark.leader, &self.members);
        &self.members
    }

    pub(in crate::plan) fn is_gone(&mut self, _table: &Table) -> bool {
        let mut account = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        // SAFETY: the handle is open, and the size is that of `account`.
        unsafe {
            QueryInformationJobObject(
                self.job.as_raw_handle(),
                JobObjectBasicAccountingInformation,
                (&raw mut account).cast(),
                size_of_val(&account) as u32,
                null_mut(),
            );
        }
        account.ActiveProcesses == 0
    }

    /// Only a program that shares its console could ask it to end.
    pub(in crate::plan) fn terminate(&mut self, _table: &Table) {
        self.end_job();
    }

    pub(in crate::plan) fn kill(&mut self, _table: &Table) {
        self.end_job();
    }

    fn end_job(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// For when it is gone. It has no files.
    pub(in crate::plan) fn clean_up(self) {}
}

/// `cmd.exe` takes a slash in a program's path for the start of an option.
fn for_cmd(line: &str, workdir: &Path) -> String {
    let line = line.trim_start();
    let (program, arguments) = line.split_at(line.find(' ').unwrap_or(line.len()));
    let line = program.replace('/', "\\") + arguments;
    const ACTIVATION: &str = r".venv\Scripts\activate.bat";
    if workdir.join(ACTIVATION).is_file() {
        format!("call {ACTIVATION} && {line}")
    } else {
        line
    }
}

/// The end to read and the end to write. Those of the standard library hold only 4 KiB.
fn pipe() -> io::Result<(File, File)> {
    let mut reader = null_mut();
    let mut writer = null_mut();
    // SAFETY: if the call succeeds it has written two new handles, which nobody else owns.
    unsafe {
        check(CreatePipe(&mut reader, &mut writer, null(), PIPE_BYTES))?;
        Ok((File::from_raw_handle(reader), File::from_raw_handle(writer)))
    }
}

/// Gives the number of the copy in that process.
fn leave_with(process: BorrowedHandle<'_>, handle: BorrowedHandle<'_>) -> io::Result<usize> {
    duplicate(
        this_process(),
        handle.as_raw_handle(),
        process.as_raw_handle(),
    )
    .map(HANDLE::addr)
}

fn take_from(process: BorrowedHandle<'_>, number: usize) -> io::Result<OwnedHandle> {
    let theirs = std::ptr::without_provenance_mut(number);
    let ours = duplicate(process.as_raw_handle(), theirs, this_process())?;
    // SAFETY: the copy is new, and nobody else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(ours) })
}

fn duplicate(from: HANDLE, handle: HANDLE, to: HANDLE) -> io::Result<HANDLE> {
    let mut copy = null_mut();
    // SAFETY: the system checks the handles, and only `copy` is written.
    check(unsafe { DuplicateHandle(from, handle, to, &mut copy, 0, 0, DUPLICATE_SAME_ACCESS) })?;
    Ok(copy)
}

fn this_process() -> HANDLE {
    // SAFETY: it only returns a constant.
    unsafe { GetCurrentProcess() }
}

fn check(outcome: i32) -> io::Result<()> {
    match outcome {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
