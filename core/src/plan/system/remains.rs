//! What `leader.sh` leaves in files when its command ends. Windows has no such script.

use std::fs;
use std::path::Path;

const UNREAD: &str = "unread";
const CHILDREN: &str = "children";

pub(in crate::plan) struct Remains {
    /// What was in its pipe, if no broker was there to read it.
    pub unread_output: Vec<u8>,
    /// The command ended by itself, and programs that it had started were still running.
    pub had_children: bool,
}

impl Remains {
    /// Reads the files of that stem, and removes them.
    pub(in crate::plan) fn take(stem: &Path) -> Self {
        let take = |extension| {
            let path = stem.with_extension(extension);
            let contents = fs::read(&path).unwrap_or_default();
            let _ = fs::remove_file(path);
            contents
        };
        Self {
            unread_output: take(UNREAD),
            had_children: !take(CHILDREN).is_empty(),
        }
    }
}
