//! Files and folders as one recording. A file's format goes by the end of its name.

mod distinct;
mod merge;
mod version;

use std::ffi::OsStr;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::{fs, io};

use self::merge::Merge;
use super::{
    Options, Part, Reader, Recording, RecordingError, bag, csv, journal, lines, mcap, parquet,
};
use crate::Cancel;
use crate::journal::is_journal;
use crate::wire::Message;

type Read = fn(&FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError>;

#[derive(Debug)]
pub(super) struct Format {
    pub extension: &'static str,
    read: Read,
}

/// The first is the usual one: that of a file with any other name, and of a folder that has it.
pub(super) static FORMATS: &[Format] = &[
    Format::new("bag", bag::read),
    Format::new("mcap", mcap::read),
    Format::new("csv", csv::read),
    Format::new("tsv", csv::read),
    Format::new("parquet", parquet::read),
    Format::new("jsonl", lines::read),
    JOURNAL,
];

/// A whole folder of it counts as one file.
const JOURNAL: Format = Format::new("zst", journal::read);

#[derive(Debug)]
pub(super) struct Files {
    paths: Vec<PathBuf>,
    options: Options,
}

#[derive(Debug)]
struct File {
    path: PathBuf,
    options: Options,
    is_alone: bool,
}

/// Stands for a file that has nothing, and has the warning that says so.
struct LeftOut(Vec<String>);

/// What a format is asked to read.
pub(super) struct FileRequest<'a> {
    pub path: &'a Path,
    pub part: &'a Part,
    pub options: Options,
    pub cancel: &'a Cancel,
}

impl FileRequest<'_> {
    pub(super) fn open(&self) -> io::Result<fs::File> {
        // Opening a pipe would wait for ever, and a device may never end.
        if !fs::metadata(self.path)?.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        fs::File::open(self.path)
    }

    /// The file's name without its ending.
    pub(super) fn stem(&self) -> String {
        let stem = self.path.file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }

    pub(super) fn error(&self, cause: impl Display) -> RecordingError {
        RecordingError::reading(self.path.display(), cause)
    }
}

impl Format {
    const fn new(extension: &'static str, read: Read) -> Self {
        Self { extension, read }
    }

    fn is_of(&self, path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case(self.extension))
    }
}

pub(super) fn format_of(path: &Path) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.is_of(path))
}

/// Whether a text is a path, and so is no host's name: `./night` or `night/`, but not `night`.
pub(super) fn is_written_as_path(text: &str) -> bool {
    (text.contains(is_separator) && !has_port(text)) || text == "." || text == ".."
}

/// Whether a text is like `rig:9092/`.
pub(super) fn has_port(text: &str) -> bool {
    let parts = text.trim_end_matches('/').split_once(':');
    parts.is_some_and(|(host, port)| !host.contains(is_separator) && port.parse::<u16>().is_ok())
}

pub(super) fn name_of(paths: &[PathBuf]) -> String {
    let name = |path: &PathBuf| {
        let name = path.file_name().unwrap_or(path.as_os_str());
        name.to_string_lossy().into_owned()
    };
    match paths {
        [] => String::new(),
        [only] => name(only),
        [first, others @ ..] => format!("{} and {} more", name(first), others.len()),
    }
}

impl Files {
    pub(super) fn new(paths: Vec<PathBuf>, options: Options) -> Self {
        Self { paths, options }
    }

    /// With the files of each folder in its place, and each file once.
    pub(super) fn paths(&self) -> Result<Vec<PathBuf>, RecordingError> {
        let mut paths = Vec::new();
        for path in &self.paths {
            if path.is_dir() && !is_journal(path) {
                paths.extend(recordings_in(path)?);
            } else {
                paths.push(path.clone());
            }
        }
        Ok(distinct::files_among(paths))
    }

    fn files(&self) -> Result<Vec<File>, RecordingError> {
        let paths = self.paths()?;
        let is_alone = paths.len() == 1;
        let file = |path| File {
            path,
            options: self.options,
            is_alone,
        };
        Ok(paths.into_iter().map(file).collect())
    }
}

impl Recording for Files {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        let files = self.files()?;
        match &files[..] {
            [only] => only.read(part, cancel),
            _ => Ok(Box::new(Merge::new(files, part, cancel)?)),
        }
    }

    fn version(&self) -> Option<String> {
        self.files().ok()?.iter().map(File::version).collect()
    }

    /// Of several, one may have what another has missed.
    fn outages(&self) -> Vec<Range<f64>> {
        match &self.paths[..] {
            [only] if is_journal(only) => journal::outages_in(only),
            _ => Vec::new(),
        }
    }

    fn members(&self) -> Result<Vec<Arc<dyn Recording>>, RecordingError> {
        let shared = |file| Arc::new(file) as Arc<dyn Recording>;
        Ok(self.files()?.into_iter().map(shared).collect())
    }
}

impl Recording for File {
    fn read(&self, part: &Part, cancel: &Cancel) -> Result<Box<dyn Reader>, RecordingError> {
        if !self.is_alone
            && let Some(lack) = lack_of(&self.path)
        {
            let warning = format!("{} {lack}, and is left out.", self.path.display());
            return Ok(Box::new(LeftOut(vec![warning])));
        }
        let format = if is_journal(&self.path) {
            &JOURNAL
        } else {
            format_of(&self.path).unwrap_or(&FORMATS[0])
        };
        (format.read)(&FileRequest {
            path: &self.path,
            part,
            options: self.options,
            cancel,
        })
    }

    fn version(&self) -> Option<String> {
        let contents = version::of(&self.path).ok()?;
        // A table's topic is in its name.
        let name = self.path.file_name();
        Some(format!("{:?}", (name, self.options, contents)))
    }
}

impl Reader for LeftOut {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        Ok(None)
    }

    fn progress(&self) -> f64 {
        1.0
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}

/// Why a file has nothing at all, as after a full disk or a loss of power.
fn lack_of(path: &Path) -> Option<&'static str> {
    match fs::metadata(path) {
        Ok(about) if about.is_file() && about.len() == 0 => Some("is empty"),
        Err(_) if path.is_symlink() => Some("is a link to no file"),
        _ => None,
    }
}

/// Whether its messages come in the order of its rows or lines, whatever their times.
pub(super) fn has_rows(path: &Path) -> bool {
    format_of(path).is_some_and(|it| !matches!(it.extension, "bag" | "mcap" | "zst"))
}

/// A folder's bags, in the order of their names. Tables beside bags are mostly exports of them, so
/// other formats count only where there is no bag.
fn recordings_in(folder: &Path) -> Result<Vec<PathBuf>, RecordingError> {
    let failed = |cause| RecordingError::reading(folder.display(), cause);
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for entry in folder.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let path = entry.path();
        if format_of(&path).is_some() && !is_hidden(&entry.file_name()) && !path.is_dir() {
            paths.push(path);
        }
    }
    if paths
        .iter()
        .any(|path| FORMATS[0].is_of(path) && lack_of(path).is_none())
    {
        paths.retain(|path| FORMATS[0].is_of(path));
    }
    if paths.is_empty() {
        let text = format!("the folder {} has no recording", folder.display());
        return Err(RecordingError::Unreadable(text));
    }
    paths.sort_by_cached_key(|path| (Numbered::of(path), path.clone()));
    Ok(paths)
}

/// The name of a file that may be one of the parts `NAME-0001.bag`, `NAME-0002.bag` and so on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Numbered {
    name: PathBuf,
    number: Option<u32>,
}

impl Numbered {
    fn of(path: &Path) -> Self {
        let stem = path.file_stem().and_then(OsStr::to_str).unwrap_or_default();
        if let Some((name, digits)) = stem.rsplit_once('-')
            && let Ok(number) = digits.parse::<u32>()
            && digits == format!("{number:04}")
            && FORMATS[0].is_of(path)
        {
            return Self {
                name: path.with_file_name(name),
                number: Some(number),
            };
        }
        Self {
            name: path.to_owned(),
            number: None,
        }
    }

    fn is_followed_by(&self, other: &Self) -> bool {
        let next = self.number.and_then(|it| it.checked_add(1));
        self.name == other.name && next.is_some() && next == other.number
    }
}
