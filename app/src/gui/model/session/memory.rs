//! How a settings file is served: what was remembered of it, and what the flags say.

use std::io;
use std::path::PathBuf;

use mads_core::discovery::DEFAULT_ROOM;

use crate::gui::model::args::Args;
use crate::gui::model::preferences::FileMemory;

/// How a file came to be opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// Named on the command line, which counts as consent to listen beyond this computer.
    Named,
    /// Where `mads-broker` would look, or as last time. The command line's flags are for it too.
    Found,
    Picked,
    /// Picked, and to be changed so that it listens on this computer only.
    KeptLocal,
    Created,
}

/// For a file that exists, and of which nothing is known.
pub(super) fn first_memory(path: PathBuf) -> io::Result<FileMemory> {
    let real_path = path.canonicalize()?;
    Ok(FileMemory {
        // Windows gives a real path as `\\?\C:\…`, which is stored as it is, but is not for
        // showing.
        key_folder: dunce::simplified(&real_path).with_file_name("keys"),
        path,
        real_path,
        room: DEFAULT_ROOM.to_owned(),
        encrypted: false,
        key_name: "broker".to_owned(),
        may_listen_widely: false,
        watched: Vec::new(),
        handed_to: None,
        plan: None,
        prefix: None,
    })
}

/// What was remembered of a file, overruled by the flags unless it was picked again in the window.
pub(super) fn with_flags(
    known: Option<FileMemory>,
    fresh: FileMemory,
    args: &Args,
    choice: Choice,
) -> io::Result<FileMemory> {
    let known = if choice == Choice::Created {
        None
    } else {
        known
    };
    let is_new = known.is_none();
    let mut memory = match known {
        Some(known) => FileMemory {
            path: fresh.path,
            real_path: fresh.real_path,
            ..known
        },
        None => fresh,
    };
    memory.prefix.clone_from(&args.keys.own.prefix);
    if !is_new && matches!(choice, Choice::Picked | Choice::KeptLocal) {
        return Ok(memory);
    }
    memory.may_listen_widely |= choice == Choice::Named;
    memory.room = args.broker.room.clone().unwrap_or(memory.room);
    let flagged = args.keys.own.folder();
    let is_installed = flagged.path().join("broker.key").exists();
    let wants_default_folder =
        (args.keys.own.crypto.is_some() && !memory.encrypted) || (is_new && is_installed);
    if args.keys.own.keys_dir.is_some() || wants_default_folder {
        memory.key_folder = std::path::absolute(flagged.path())?;
    }
    if let Some(name) = &args.keys.own.crypto {
        memory.encrypted = true;
        memory.key_name = name.clone().unwrap_or(memory.key_name);
    }
    Ok(memory)
}
