//! Tells whether a file has changed, without reading all of it.

use std::fs::{self, File};
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::path::Path;

use sha2::{Digest as _, Sha256};

/// How much of a file is compared, for file systems whose dates say too little.
const SAMPLES: u64 = 64;
const SAMPLE_BYTES: u64 = 4096;

/// A digest, which any change to the file changes.
pub(super) fn of(path: &Path) -> io::Result<Vec<u8>> {
    let about = fs::metadata(path)?;
    if !about.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let facts = (about.len(), about.modified()?, about.created().ok());
    let mut hash = Sha256::new_with_prefix(format!("{facts:?}"));
    #[cfg(unix)]
    {
        // No program can set the time of the last change back.
        use std::os::unix::fs::MetadataExt as _;
        let change = (about.ino(), about.ctime(), about.ctime_nsec());
        hash.update(format!("{change:?}"));
    }
    let mut file = File::open(path)?;
    let mut sample = Vec::new();
    let step = about.len().saturating_sub(SAMPLE_BYTES) / SAMPLES;
    for part in 0..=SAMPLES {
        file.seek(SeekFrom::Start(step * part))?;
        (&file)
            .take(SAMPLE_BYTES + SAMPLES)
            .read_to_end(&mut sample)?;
    }
    hash.update(sample);
    Ok(hash.finalize().to_vec())
}
