//! The one way to load a JSON file that has a version.
//!
//! A file that cannot be used is never overwritten. One from a newer release stays where it is. A
//! damaged one is set aside if the program chose its place, so that work can go on.

use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Access, IfExists};
use crate::text::to_exact_text;

/// A kind of JSON file. Each is an object with a `version`, which counts from 1.
#[derive(Clone, Copy, Debug)]
pub struct JsonFormat {
    /// What such a file is, as in "it is not a layout of plots".
    pub name: &'static str,
    /// The one that is written. A change that an older program would misread raises it.
    pub version: u64,
    /// For a file that users also write by hand.
    pub may_omit_version: bool,
    /// A larger file is not read.
    pub max_bytes: u64,
}

/// Who chose a file's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    /// It is never renamed.
    #[default]
    User,
    /// If it is damaged, it is renamed to `NAME.damaged`.
    Program,
}

/// Why a file's contents cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Flaw {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("it is over {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error(
        "it is from a newer MADS Studio: it has version {found}, and this one reads up to {known}"
    )]
    Newer { found: u64, known: u64 },
    #[error("it is not {0}")]
    Foreign(&'static str),
    #[error("it is damaged, or not JSON ({0})")]
    Malformed(String),
    #[error("it is damaged ({0})")]
    Invalid(String),
}

/// A file that cannot be used, and what has become of it.
#[derive(Debug, thiserror::Error)]
pub struct Unusable {
    /// Where it was.
    pub path: PathBuf,
    /// What is wrong.
    pub flaw: Flaw,
    /// Its new name, if it was set aside. Its place is then free.
    pub kept_as: Option<PathBuf>,
}

impl JsonFormat {
    /// A format with no limit of size, whose files must give their version.
    pub const fn new(name: &'static str, version: u64) -> Self {
        Self {
            name,
            version,
            may_omit_version: false,
            max_bytes: u64::MAX,
        }
    }

    /// The contents of a file, or none if there is no file.
    pub fn load<T: DeserializeOwned>(
        &self,
        path: &Path,
        owner: Owner,
    ) -> Result<Option<T>, Unusable> {
        let flaw = match self.read(path) {
            Ok(contents) => return Ok(Some(contents)),
            Err(Flaw::Unreadable(error)) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(None);
            }
            Err(flaw) => flaw,
        };
        let is_damaged = matches!(
            flaw,
            Flaw::Foreign(_) | Flaw::Malformed(_) | Flaw::Invalid(_)
        );
        let kept_as = if is_damaged && owner == Owner::Program {
            set_aside(path).ok()
        } else {
            None
        };
        Err(Unusable {
            path: path.to_owned(),
            flaw,
            kept_as,
        })
    }

    /// Writes a file that only this user can read, unless one that cannot be used is there.
    pub fn store<T: Serialize + DeserializeOwned>(
        &self,
        path: &Path,
        owner: Owner,
        contents: &T,
    ) -> io::Result<()> {
        // Another release may have written it since it was loaded.
        self.load::<T>(path, owner)?;
        path.parent().map_or(Ok(()), super::create_private_folder)?;
        let json = serde_json::to_vec(contents)?;
        super::write(path, &json, IfExists::Replace, Access::Private)
    }

    /// The same contents where they are a part of another file.
    pub fn decode<T: DeserializeOwned>(&self, stored: &Value) -> Result<T, Flaw> {
        let version = match stored.get("version") {
            None if self.may_omit_version && stored.is_object() => Some(self.version),
            given => given.and_then(Value::as_u64),
        };
        match version {
            Some(found) if found > self.version => Err(Flaw::Newer {
                found,
                known: self.version,
            }),
            Some(1..) => T::deserialize(stored).map_err(|error| Flaw::Invalid(error.to_string())),
            _ => Err(Flaw::Foreign(self.name)),
        }
    }

    fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T, Flaw> {
        let mut bytes = Vec::new();
        let mut file = fs::File::open(path)?.take(self.max_bytes.saturating_add(1));
        if file.read_to_end(&mut bytes)? as u64 > self.max_bytes {
            return Err(Flaw::TooLarge(self.max_bytes));
        }
        let text = to_exact_text(&bytes).map_err(|error| Flaw::Malformed(error.to_string()))?;
        let stored =
            serde_json::from_str(&text).map_err(|error| Flaw::Malformed(error.to_string()))?;
        self.decode(&stored)
    }
}

/// One that was set aside earlier stays too.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let mut aside = path.with_extension("damaged");
    while aside.symlink_metadata().is_ok() {
        aside.as_mut_os_string().push("~");
    }
    super::rename(path, &aside)?;
    Ok(aside)
}

/// A clause with no final stop.
impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        match &self.kept_as {
            Some(aside) => write!(f, "{path} is kept as {}", aside.display())?,
            None => write!(f, "{path} is left as it is")?,
        }
        match &self.flaw {
            Flaw::Unreadable(error) => write!(f, ", because it cannot be read: {error}"),
            flaw => write!(f, ", because {flaw}"),
        }
    }
}

impl From<Unusable> for io::Error {
    fn from(unusable: Unusable) -> Self {
        Self::other(unusable)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    const FORMAT: JsonFormat = JsonFormat {
        max_bytes: 1 << 20,
        ..JsonFormat::new("a count", 2)
    };

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Count {
        version: u64,
        count: u8,
    }

    const COUNT: Count = Count {
        version: 1,
        count: 7,
    };

    #[test]
    fn a_file_loads_however_an_editor_saved_it_and_a_missing_one_is_no_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/count.json");
        let load = || FORMAT.load::<Count>(&path, Owner::Program).unwrap();
        assert_eq!(load(), None);
        FORMAT.store(&path, Owner::Program, &COUNT).unwrap();
        assert_eq!(load(), Some(COUNT));
        fs::write(&path, "\u{feff}{\"count\": 7,\r\n\"version\": 1}\r\n").unwrap();
        assert_eq!(load(), Some(COUNT));
    }

    #[test]
    fn nothing_unusable_is_overwritten_and_only_our_own_damaged_file_is_renamed() {
        let large = vec![b' '; 2 << 20];
        let cases: [(&[u8], &str, bool); 9] = [
            (br#"{"version":3,"count":"x"}"#, "has version 3", false),
            (&large, "over 1 MiB", false),
            (b"", "not JSON", true),
            (br#"{"version":1,"cou"#, "line 1 column 17", true),
            (b"{\"version\":1,\"a\":\"\xff\"}", "not UTF-8", true),
            (br#"{"version":2}"#, "missing field `count`", true),
            (br#"{"count":1}"#, "not a count", true),
            (br#"{"version":0,"count":1}"#, "not a count", true),
            (b"[1, 1]", "not a count", true),
        ];
        for (contents, cause, is_damaged) in cases {
            for owner in [Owner::User, Owner::Program] {
                let folder = tempfile::tempdir().unwrap();
                let path = folder.path().join("count.json");
                let earlier = folder.path().join("count.damaged");
                fs::write(&path, contents).unwrap();
                fs::write(&earlier, "earlier").unwrap();
                let message = FORMAT.store(&path, owner, &COUNT).unwrap_err().to_string();
                assert!(message.contains(cause), "{message}");

                let is_renamed = is_damaged && owner == Owner::Program;
                let name = if is_renamed {
                    "count.damaged~"
                } else {
                    "count.json"
                };
                assert!(message.contains(name), "{message}");
                assert_eq!(FORMAT.store(&path, owner, &COUNT).is_ok(), is_renamed);
                assert_eq!(fs::read(folder.path().join(name)).unwrap(), contents);
                assert_eq!(fs::read(earlier).unwrap(), b"earlier");
            }
        }
    }
}
