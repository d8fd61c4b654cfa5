//! What a path leads to.

use std::fs::{self, File};
use std::io::{self, IsTerminal as _, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MAX_LINKS: usize = 40;

/// Where a path leads, even if nothing is there yet.
pub(crate) fn link_target(path: &Path) -> io::Result<PathBuf> {
    Ok(links_from(path)?.pop().unwrap_or_default())
}

/// Opens `path` for adding to, if it is `-`, a pipe, a device, or a descriptor that the program
/// was started with. Replacing the file behind such a descriptor would destroy `>> log`. Also says
/// whether it is a terminal.
pub(crate) fn open_stream(path: &Path) -> io::Result<Option<(Box<dyn Write + Send>, bool)>> {
    let descriptor = links_from(path)?.iter().find_map(|it| descriptor_at(it));
    if path == Path::new("-") || descriptor == Some(1) {
        return Ok(Some((Box::new(io::stdout()), io::stdout().is_terminal())));
    }
    if descriptor.is_none() && !fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Ok(None);
    }
    let file = File::options().append(true).open(path)?;
    let is_terminal = file.is_terminal();
    Ok(Some((Box::new(file), is_terminal)))
}

/// Whether an open file still has that name.
pub(super) fn leads_to(path: &Path, file: &File) -> io::Result<bool> {
    Ok(same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)?)
}

/// Differs after nearly any write.
pub(super) fn version(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Whether it has hard links, which a rename would leave with the old contents.
#[cfg(unix)]
pub(super) fn has_other_names(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) > 1)
}

#[cfg(windows)]
pub(super) fn has_other_names(_path: &Path) -> bool {
    false
}

/// The path, and each place that its links lead to in turn.
fn links_from(path: &Path) -> io::Result<Vec<PathBuf>> {
    let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    let chain = std::iter::successors(Some(std::path::absolute(path)?), follow);
    match chain.take(MAX_LINKS).collect::<Vec<_>>() {
        links if links.len() < MAX_LINKS => Ok(links),
        _ => Err(io::Error::other("its symbolic links form a loop")),
    }
}

fn descriptor_at(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let own_descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    (path.parent()?.canonicalize().ok()? == own_descriptors).then_some(number)
}
