//! Passwords, and the file with which MADS's edit service checks one.

pub(crate) mod proof;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use proof::{ClientSecrets, Cost, Digest, Salt};

use crate::file::{self, Access, IfExists};

const FILE_HEAD: &str = "mads-edit-password v1 argon2id13";

/// A password, which formatting never prints.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(String);

/// What a broker keeps of a password. It can check a proof, but not make one.
#[derive(Clone, PartialEq)]
pub(crate) struct Verifier {
    pub cost: Cost,
    pub salt: Salt,
    stored_key: Digest,
    server_key: Digest,
}

impl Password {
    /// The text itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Writes the file that checks it. That belongs to the owner of `settings`, and is private.
    pub fn write_verifier(&self, path: &Path, settings: &Path) -> io::Result<()> {
        let verifier = Verifier::new(self, proof::random()?, Cost::USUAL)?;
        file::write(
            path,
            verifier.to_string().as_bytes(),
            IfExists::Replace,
            Access::Private,
        )?;
        give_to_owner_of(settings, path)
    }
}

impl From<String> for Password {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(hidden)")
    }
}

impl Verifier {
    pub(crate) fn new(password: &Password, salt: Salt, cost: Cost) -> io::Result<Self> {
        let secrets = ClientSecrets::derive(password, salt, cost)?;
        Ok(Self {
            cost,
            salt,
            stored_key: secrets.stored_key(),
            server_key: secrets.server_key,
        })
    }

    /// There is none if the file does not exist.
    pub(crate) fn read(path: &Path) -> io::Result<Option<Self>> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Ok(found) if !found.is_file() => {
                return Err(io::Error::other("it is not a regular file"));
            }
            _ => {}
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(4096).read_to_end(&mut bytes)?;
        crate::text::to_text(&bytes).parse().map(Some)
    }
}

impl FromStr for Verifier {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let parse = || {
            let words = Vec::from_iter(text.lines().next()?.split_whitespace());
            let [head @ .., passes, bytes, salt, stored_key, server_key] = &words[..] else {
                return None;
            };
            (head.join(" ") == FILE_HEAD).then_some(Self {
                cost: Cost::new(passes.parse().ok()?, bytes.parse().ok()?)?,
                salt: from_base64(salt)?,
                stored_key: from_base64(stored_key)?,
                server_key: from_base64(server_key)?,
            })
        };
        parse().ok_or_else(|| io::Error::other("it is not a password file of MADS"))
    }
}

/// The contents of its file.
impl fmt::Display for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [&self.salt[..], &self.stored_key, &self.server_key].map(to_base64);
        writeln!(
            f,
            "{FILE_HEAD} {} {} {}",
            self.cost.passes,
            self.cost.bytes,
            fields.join(" ")
        )
    }
}

/// Where the password of a settings file is checked, unless that file says otherwise.
pub(crate) fn file_beside(settings: &Path) -> PathBuf {
    settings.with_added_extension("edit_password")
}

pub(crate) fn to_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(crate) fn from_base64<const N: usize>(text: &str) -> Option<[u8; N]> {
    BASE64_STANDARD.decode(text).ok()?.try_into().ok()
}

/// A service could not read a private file that root has made for it.
#[cfg(unix)]
fn give_to_owner_of(settings: &Path, path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt as _;
    match crate::sockets::raw::user_id() {
        0 => std::os::unix::fs::lchown(path, Some(fs::metadata(settings)?.uid()), None),
        _ => Ok(()),
    }
}

#[cfg(not(unix))]
fn give_to_owner_of(_settings: &Path, _path: &Path) -> io::Result<()> {
    Ok(())
}
