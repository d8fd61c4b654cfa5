//! Names a recording, and chooses its format.

use std::fmt;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use super::files::{self, Files};
use super::{Database, Recording, RecordingError};

/// Stands between the names of several files.
const JOINER: &str = " + ";

/// Where a recording is, and how to read it. It is shown with no password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    place: Place,
    /// What the user has settled.
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    /// Files and folders, of which there is at least one.
    Paths(Vec<PathBuf>),
    Database(Box<Database>),
    Given(Given),
}

/// A recording that no text can name, such as the journal of a broker.
#[derive(Clone, Debug)]
struct Given {
    name: String,
    recording: Arc<dyn Recording>,
}

/// What a recording may leave open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How to read a date such as 03/04/2026.
    pub dates: Option<DateOrder>,
    /// How to read a number such as 1,250.
    pub decimal: Option<DecimalMark>,
}

/// What stands before a number's fraction. The other mark is between thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,250 is 1250.
    Point,
    /// 1,250 is 1.25.
    Comma,
}

/// Which of a date's numbers comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// 03/04 is in April.
    DayFirst,
    /// 03/04 is in March.
    MonthFirst,
    /// 26-03-04 is in 2026.
    YearFirst,
}

impl Location {
    /// The recording that a user's text names. There is none if it names something else.
    pub fn parse(text: &str) -> Result<Option<Self>, RecordingError> {
        if Database::is_meant(text) {
            return Ok(Some(text.parse::<Database>()?.into()));
        } else if text.contains("://") || text.starts_with("room:") {
            return Ok(None);
        }
        Ok(Self::of_name(Path::new(text))
            .or_else(|| files::is_written_as_path(text).then(|| text.into())))
    }

    /// The recording of that name, if the name alone says that it is one: a file of a known
    /// format, a folder with a separator at its end, or several of those as they are displayed.
    pub fn of_name(name: &Path) -> Option<Self> {
        let is_meant = |path: &PathBuf| {
            files::format_of(path).is_some() || path.to_string_lossy().ends_with(is_separator)
        };
        let text = name.to_string_lossy();
        if Database::is_meant(&text) {
            return text.parse::<Database>().ok().map(Self::from);
        }
        let several = Vec::from_iter(text.split(JOINER).map(PathBuf::from));
        if several.len() > 1 && several.iter().all(is_meant) {
            return Self::of_paths(several);
        }
        let is_address = files::has_port(&text);
        (is_meant(&name.to_owned()) && !is_address).then(|| name.into())
    }

    /// Several files or folders as one recording. There is none of no paths.
    pub fn of_paths(mut paths: Vec<PathBuf>) -> Option<Self> {
        paths.sort();
        paths.dedup();
        (!paths.is_empty()).then(|| Self {
            place: Place::Paths(paths),
            options: Options::default(),
        })
    }

    /// A recording that is at hand, with the name under which it is shown.
    pub fn of_recording(name: String, recording: Arc<dyn Recording>) -> Self {
        Self {
            place: Place::Given(Given { name, recording }),
            options: Options::default(),
        }
    }

    /// How the names of recordings end, without the dot.
    pub fn extensions() -> impl Iterator<Item = &'static str> {
        files::FORMATS.iter().map(|format| format.extension)
    }

    /// The same recording from any working folder, in the form that [`Self::of_name`] knows. It
    /// looks at the disk.
    pub fn absolute(mut self) -> std::io::Result<Self> {
        match &mut self.place {
            Place::Paths(paths) => {
                for path in paths {
                    *path = std::path::absolute(&path)?;
                    if path.is_dir() {
                        path.push("");
                    }
                }
            }
            Place::Database(_) | Place::Given(_) => {}
        }
        Ok(self)
    }

    /// The files that it is read from, also within its folders. It looks at the disk.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = Files::new(self.paths().to_vec(), self.options);
        files.paths().unwrap_or_default()
    }

    /// Whether it has a table or JSON lines, in which a step back in time may as well begin another
    /// group of rows as be a clock that was set. It looks at the disk.
    pub(crate) fn has_rows(&self) -> bool {
        self.files().iter().any(|path| files::has_rows(path))
    }

    /// It does no I/O.
    pub fn open(&self) -> Arc<dyn Recording> {
        match &self.place {
            Place::Paths(paths) => Arc::new(Files::new(paths.clone(), self.options)),
            Place::Database(database) => Arc::new((**database).clone()),
            Place::Given(given) => given.recording.clone(),
        }
    }

    /// Its files and folders, if it is on a disk.
    pub fn paths(&self) -> &[PathBuf] {
        match &self.place {
            Place::Paths(paths) => paths,
            Place::Database(_) | Place::Given(_) => &[],
        }
    }

    /// The database, if it is one.
    pub fn database(&self) -> Option<&Database> {
        match &self.place {
            Place::Database(database) => Some(database),
            _ => None,
        }
    }

    /// The first of those, beside which its notes are kept.
    pub fn path(&self) -> Option<&Path> {
        self.paths().first().map(PathBuf::as_path)
    }

    /// A short name, for a title or a legend.
    pub fn name(&self) -> String {
        match &self.place {
            Place::Paths(paths) => files::name_of(paths),
            Place::Database(database) => database.short_name(),
            Place::Given(given) => given.name.clone(),
        }
    }
}

impl PartialEq for Given {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.recording, &other.recording)
    }
}

impl Eq for Given {}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(path: P) -> Self {
        Self {
            place: Place::Paths(vec![path.as_ref().to_owned()]),
            options: Options::default(),
        }
    }
}

impl From<Database> for Location {
    fn from(database: Database) -> Self {
        Self {
            place: Place::Database(Box::new(database)),
            options: Options::default(),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Paths(paths) => {
                let names = Vec::from_iter(paths.iter().map(|it| it.to_string_lossy()));
                f.write_str(&names.join(JOINER))
            }
            Place::Database(database) => database.fmt(f),
            Place::Given(given) => f.write_str(&given.name),
        }
    }
}
