//! CURVE keys, in MADS's files: `NAME.key` and `NAME.pub`, each 40 characters of Z85.

use std::io::{self, Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use crate::file::{self, Access, IfExists};
use crate::sockets::raw;

/// A key that may be shown and handed around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PublicKey(pub(crate) [u8; 32]);

/// A folder of key files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyFolder(PathBuf);

/// A secret key and its public one.
#[derive(Clone)]
pub(crate) struct KeyPair {
    pub(crate) secret: [u8; 32],
    pub(crate) public: PublicKey,
}

/// What a client needs to join an encrypted network.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub(crate) own: KeyPair,
    pub(crate) broker: PublicKey,
}

/// A public key in a folder: somebody whom the broker lets in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedKey {
    /// The file's name, without `.pub`.
    pub name: String,
    /// The key in it.
    pub key: PublicKey,
}

/// Why a key cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum KeyError {
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{} holds no key: a key is one line of 40 Z85 characters", .path.display())]
    Malformed { path: PathBuf },
    #[error("{} does not belong to the secret key beside it", .path.display())]
    Mismatched { path: PathBuf },
    #[error("{} already exists", .path.display())]
    Exists { path: PathBuf },
    #[error("{name:?} cannot name a key: use letters, digits, '-', '_' and '.'")]
    BadName { name: String },
}

impl PublicKey {
    /// Reads the first line of a key file, however an editor has saved it.
    pub fn parse(text: &str) -> Option<Self> {
        let line = text.trim().lines().next()?.trim();
        let is_z85 = |c: char| c.is_ascii_graphic() && !"\"',;\\_`|~".contains(c);
        if line.len() != 40 || !line.chars().all(is_z85) {
            return None;
        }
        let key = Self(zmq::z85_decode(line).ok()?.try_into().ok()?);
        // The zmq crate does not say when decoding fails, as it does on a group that overflows.
        (key.to_string() == line).then_some(key)
    }
}

/// The 40 characters of its file.
impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&zmq::z85_encode(&self.0).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for KeyPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyPair({})", self.public)
    }
}

impl Credentials {
    pub(crate) fn public_key(&self) -> PublicKey {
        self.own.public
    }

    pub(crate) fn apply(&self, socket: &zmq::Socket) -> zmq::Result<()> {
        socket.set_curve_serverkey(&self.broker.0)?;
        socket.set_curve_publickey(&self.own.public.0)?;
        socket.set_curve_secretkey(&self.own.secret)
    }
}

impl KeyFolder {
    /// The folder at `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Reads `NAME.key` and `NAME.pub`, and checks that they belong together.
    pub(crate) fn pair(&self, name: &str) -> Result<KeyPair, KeyError> {
        let secret = read_key(&self.file(name, "key"))?;
        let path = self.file(name, "pub");
        let public = read_key(&path)?;
        let derived = secret
            .to_string()
            .as_bytes()
            .first_chunk()
            .and_then(raw::public_key);
        if derived.is_none_or(|derived| derived != public.to_string().as_bytes()) {
            return Err(KeyError::Mismatched { path });
        }
        let secret = secret.0;
        Ok(KeyPair { secret, public })
    }

    /// Reads a client's pair, and the public key of its broker.
    pub fn credentials(&self, own: &str, broker: &str) -> Result<Credentials, KeyError> {
        Ok(Credentials {
            own: self.pair(own)?,
            broker: read_key(&self.file(broker, "pub"))?,
        })
    }

    /// Every `*.pub` directly in the folder, by name, or what is wrong with it.
    pub fn public_keys(&self) -> Vec<Result<NamedKey, KeyError>> {
        let mut paths: Vec<PathBuf> = match fs::read_dir(&self.0) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(cause) => {
                let path = self.0.clone();
                return vec![Err(KeyError::Unreadable { path, cause })];
            }
        };
        paths.retain(|path| path.extension().is_some_and(|e| e == "pub") && path.is_file());
        paths.sort();
        let named = |path: &PathBuf| {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into();
            read_key(path).map(|key| NamedKey { name, key })
        };
        paths.iter().map(named).collect()
    }

    /// The keys that [`KeyFolder::revoke`] has set aside.
    pub(crate) fn revoked_keys(&self) -> Vec<NamedKey> {
        let named = |entry: fs::DirEntry| {
            let name = entry
                .file_name()
                .to_str()?
                .trim_end_matches('~')
                .strip_suffix(".pub.revoked")?
                .to_owned();
            let key = entry
                .path()
                .is_file()
                .then(|| read_key(&entry.path()).ok())??;
            Some(NamedKey { name, key })
        };
        fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(named)
            .collect()
    }

    /// Whether the secret key of that name is here too.
    pub fn has_secret(&self, name: &str) -> bool {
        self.file(name, "key").is_file()
    }

    /// A zip archive of the three files that a client needs.
    pub fn bundle(&self, client: &str, broker: &str) -> io::Result<Vec<u8>> {
        let Credentials {
            own,
            broker: broker_key,
        } = self.credentials(client, broker).map_err(io::Error::other)?;
        let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, key, mode) in [
            (format!("{client}.key"), PublicKey(own.secret), 0o600),
            (format!("{client}.pub"), own.public, 0o644),
            (format!("{broker}.pub"), broker_key, 0o644),
        ] {
            archive.start_file(
                name,
                zip::write::SimpleFileOptions::default().unix_permissions(mode),
            )?;
            write!(archive, "{key}")?;
        }
        Ok(archive.finish()?.into_inner())
    }

    /// Makes the folder if it is not there, so that only this user can enter it.
    fn make_private(&self) -> Result<(), KeyError> {
        file::create_private_folder(&self.0).map_err(|cause| KeyError::Unwritable {
            path: self.0.clone(),
            cause,
        })
    }

    /// The public key of the pair of that name, which is made if there is none.
    pub fn pair_or_new(&self, name: &str) -> Result<PublicKey, KeyError> {
        self.make_private()?;
        match self.generate(name, IfExists::Refuse) {
            Err(KeyError::Exists { .. }) => Ok(self.pair(name)?.public),
            made => made,
        }
    }

    /// Stores the public key of a broker, in place of any other of that name.
    pub fn store_broker_key(&self, name: &str, key: PublicKey) -> Result<(), KeyError> {
        let path = self.new_file(name, "pub")?;
        self.write(&path, key, IfExists::Replace, Access::Usual)
    }

    /// Makes a new pair. Only its owner can read the secret file.
    pub fn generate(&self, name: &str, if_exists: IfExists) -> Result<PublicKey, KeyError> {
        let files = [self.new_file(name, "key")?, self.new_file(name, "pub")?];
        if let Some(path) = files
            .iter()
            .find(|path| if_exists == IfExists::Refuse && path.exists())
        {
            return Err(KeyError::Exists { path: path.clone() });
        }
        let pair = zmq::CurveKeyPair::new().map_err(|error| KeyError::Unwritable {
            path: files[0].clone(),
            cause: error.into(),
        })?;
        self.write(
            &files[0],
            PublicKey(pair.secret_key),
            if_exists,
            Access::Private,
        )?;
        self.write(
            &files[1],
            PublicKey(pair.public_key),
            if_exists,
            Access::Usual,
        )?;
        Ok(PublicKey(pair.public_key))
    }

    /// Lets in somebody who made their own pair.
    pub fn authorise(&self, name: &str, key: PublicKey) -> Result<(), KeyError> {
        self.write(
            &self.new_file(name, "pub")?,
            key,
            IfExists::Refuse,
            Access::Usual,
        )
    }

    /// Renames every file that holds this key to `NAME.pub.revoked`, from which it can be put back.
    pub fn revoke(&self, key: PublicKey) -> Result<(), KeyError> {
        let holders = self.public_keys().into_iter().flatten();
        for NamedKey { name, .. } in holders.filter(|named| named.key == key) {
            let path = self.file(&name, "pub");
            let mut aside = self.file(&name, "pub.revoked");
            while aside.exists() {
                aside.as_mut_os_string().push("~");
            }
            file::rename(&path, &aside).map_err(|cause| KeyError::Unwritable { path, cause })?;
        }
        Ok(())
    }

    fn file(&self, name: &str, extension: &str) -> PathBuf {
        self.0.join(format!("{name}.{extension}"))
    }

    fn new_file(&self, name: &str, extension: &str) -> Result<PathBuf, KeyError> {
        let fits = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || name.starts_with('.') || !name.chars().all(fits) {
            return Err(KeyError::BadName { name: name.into() });
        }
        Ok(self.file(name, extension))
    }

    fn write(
        &self,
        path: &Path,
        key: PublicKey,
        if_exists: IfExists,
        access: Access,
    ) -> Result<(), KeyError> {
        let written = fs::create_dir_all(&self.0)
            .and_then(|()| file::write(path, key.to_string().as_bytes(), if_exists, access));
        let path = path.to_owned();
        written.map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => KeyError::Exists { path },
            _ => KeyError::Unwritable { path, cause },
        })
    }
}

fn read_key(path: &Path) -> Result<PublicKey, KeyError> {
    let path = path.to_owned();
    let mut bytes: Vec<u8> = Vec::new();
    match fs::File::open(&path).and_then(|file| file.take(4096).read_to_end(&mut bytes)) {
        Ok(_) => {
            PublicKey::parse(&crate::text::to_text(&bytes)).ok_or(KeyError::Malformed { path })
        }
        Err(cause) => Err(KeyError::Unreadable { path, cause }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_pair_is_made_once_checked_and_revoked() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = KeyFolder::new(temporary.path().join("keys"));
        let key = folder.generate("pi", IfExists::Refuse).unwrap();
        assert_eq!(folder.pair("pi").unwrap().public, key);
        assert!(matches!(
            folder.generate("pi", IfExists::Refuse),
            Err(KeyError::Exists { .. })
        ));
        assert!(matches!(
            folder.generate("../pi", IfExists::Replace),
            Err(KeyError::BadName { .. })
        ));

        folder.authorise("copy", key).unwrap();
        let other = folder.generate("other", IfExists::Refuse).unwrap();
        folder.revoke(key).unwrap();
        let left: Vec<_> = folder
            .public_keys()
            .into_iter()
            .map(|k| k.unwrap().key)
            .collect();
        assert_eq!(left, [other]);
        assert!(folder.revoked_keys().contains(&NamedKey {
            name: "pi".into(),
            key
        }));

        folder.authorise("pi", other).unwrap();
        assert!(matches!(
            folder.pair("pi"),
            Err(KeyError::Mismatched { .. })
        ));
    }

    #[test]
    fn a_bundle_is_all_that_a_client_needs_and_no_other_secret() {
        let [here, there] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let folder = KeyFolder::new(here.path());
        for name in ["pi", "broker"] {
            folder.generate(name, IfExists::Refuse).unwrap();
        }
        let bundle = io::Cursor::new(folder.bundle("pi", "broker").unwrap());
        zip::ZipArchive::new(bundle)
            .unwrap()
            .extract(&there)
            .unwrap();
        let unpacked = KeyFolder::new(there.path());
        assert!(unpacked.credentials("pi", "broker").is_ok() && !unpacked.has_secret("broker"));
    }

    #[test]
    fn text_that_only_looks_like_a_key_is_refused() {
        for text in [
            "",
            "short",
            &"#".repeat(40),
            &"_".repeat(40),
            &"è".repeat(20),
        ] {
            assert_eq!(PublicKey::parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_key_survives_any_editor(bytes: [u8; 32], start in "\u{feff}?", end in "( ?\r?\n)?") {
            let key = PublicKey(bytes);
            prop_assert_eq!(PublicKey::parse(&crate::text::to_text(format!("{start}{key}{end}").as_bytes())), Some(key));
        }
    }
}
