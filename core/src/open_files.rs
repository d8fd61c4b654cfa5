//! The process's limit on open files, of which each agent takes two.

use std::io;

use rlimit::Resource;

/// What is asked for when the settings name no limit. Systems start at 256 or 1,024.
const AMPLE: u64 = 65_536;

/// The limit that `max_open_files` leads to, where 0 is the most that is allowed.
pub(crate) fn limit_for(max_open_files: Option<u64>) -> io::Result<u64> {
    let (soft, hard) = Resource::NOFILE.get()?;
    Ok(match max_open_files {
        None => AMPLE.min(hard).max(soft),
        Some(0) => hard,
        Some(wanted) => wanted.min(hard),
    })
}

/// Returns the new limit, which macOS may have capped.
pub(crate) fn set_limit(max_open_files: Option<u64>) -> io::Result<u64> {
    let wanted = limit_for(max_open_files)?;
    let limit = rlimit::increase_nofile_limit(wanted)?.min(wanted);
    Resource::NOFILE.set(limit, Resource::NOFILE.get_hard()?)?;
    Ok(limit)
}
