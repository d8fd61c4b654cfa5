//! Takes each file once, however many names it has.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};

/// A file's own name is kept before a link's, since it may hold a topic or the number of a part.
pub(super) fn files_among(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let own = paths.iter().filter(|path| !path.is_symlink());
    let named: HashSet<_> = own.filter_map(|path| identity(path)).collect();
    let mut taken = HashSet::new();
    let is_new = |path: &PathBuf| match identity(path) {
        Some(file) if path.is_symlink() && named.contains(&file) => false,
        Some(file) => taken.insert(file),
        None => true,
    };
    paths.into_iter().filter(is_new).collect()
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<impl Hash + Eq + use<>> {
    use std::os::unix::fs::MetadataExt as _;
    let about = path.metadata().ok()?;
    Some((about.dev(), about.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<impl Hash + Eq + use<>> {
    path.canonicalize().ok()
}
