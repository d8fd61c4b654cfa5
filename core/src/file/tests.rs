use std::convert::Infallible;

use super::*;

fn file_with(contents: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    fs::write(&path, contents).unwrap();
    (folder, path)
}

fn replace(path: &Path, contents: &str) -> io::Result<()> {
    write(path, contents.as_bytes(), IfExists::Replace, Access::Usual)
}

fn add(path: &Path, text: &str) {
    let change =
        || Ok::<_, Infallible>([&fs::read(path).unwrap_or_default(), text.as_bytes()].concat());
    update(path, change).unwrap().unwrap();
}

#[test]
fn a_file_that_is_there_or_appears_meanwhile_is_kept() {
    let (folder, path) = file_with("old");
    let refusal = NewFile::create(&path, IfExists::Refuse, Access::Usual).unwrap_err();
    assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);

    let late = folder.path().join("b");
    let file = NewFile::create(&late, IfExists::Refuse, Access::Usual).unwrap();
    fs::write(&late, "theirs").unwrap();
    assert_eq!(
        file.finish().unwrap_err().kind(),
        io::ErrorKind::AlreadyExists
    );
    assert_eq!(fs::read(late).unwrap(), b"theirs");
}

#[test]
fn an_unfinished_file_leaves_nothing() {
    let (folder, path) = file_with("old");
    let mut file = NewFile::create(&path, IfExists::Replace, Access::Usual).unwrap();
    file.append(b"new").unwrap();
    drop(file);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_growing_file_can_be_read_but_not_replaced() {
    let (_folder, path) = file_with("old");
    let mut file = NewFile::create(&path, IfExists::Replace, Access::Usual).unwrap();
    file.publish().unwrap();
    file.append(b"new").unwrap();
    assert_eq!(
        replace(&path, "x").unwrap_err().kind(),
        io::ErrorKind::ResourceBusy
    );
    assert_eq!(fs::read(&path).unwrap(), b"new");
}

#[test]
fn edits_at_the_same_time_are_all_kept_even_of_a_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..5).for_each(|_| add(&path, "x")));
        }
    });
    assert_eq!(fs::read(&path).unwrap().len(), 40);
}

#[cfg(unix)]
#[test]
fn an_edit_is_made_again_after_a_writer_that_takes_no_lock() {
    let (_folder, path) = file_with("a");
    let mut has_interfered = false;
    let change = || {
        let text = fs::read_to_string(&path)?;
        if !std::mem::replace(&mut has_interfered, true) {
            fs::write(&path, "theirs")?;
        }
        io::Result::Ok(format!("{text} ours").into_bytes())
    };
    update(&path, change).unwrap().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"theirs ours");
}

#[test]
fn a_file_that_cannot_be_renamed_over_is_overwritten_to_any_length() {
    for new in ["x", "longer than before"] {
        let (_folder, path) = file_with("before");
        let identity = same_file::Handle::from_path(&path).unwrap();
        let mut file = NewFile::create(&path, IfExists::Replace, Access::Usual).unwrap();
        file.must_overwrite = true;
        file.append(new.as_bytes()).unwrap();
        file.publish().unwrap();
        file.append(b"!").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{new}!"));
        assert_eq!(same_file::Handle::from_path(&path).unwrap(), identity);
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay_and_a_private_file_is_closed() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};
    let (folder, path) = file_with("a");
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let [soft, hard] = ["soft", "hard"].map(|name| folder.path().join(name));
    symlink("a", &soft).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    add(&soft, "b");
    assert!(soft.is_symlink() && mode(&path) == 0o640);
    fs::hard_link(&path, &hard).unwrap();
    add(&path, "c");
    assert_eq!(fs::read(&hard).unwrap(), b"abc");

    write(&path, b"secret", IfExists::Replace, Access::Private).unwrap();
    assert_eq!(mode(&path), 0o600);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o400)).unwrap();
    assert!(
        replace(&path, "x")
            .unwrap_err()
            .to_string()
            .contains("read-only")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_control_list_stays_and_the_folders_is_not_gained() {
    const LIST: &str = "system.posix_acl_access";
    // The owner and user 1234 may write, and the group may not even read.
    let entries: [(u16, u16, u32); 5] = [
        (1, 6, !0),
        (2, 6, 1234),
        (4, 0, !0),
        (16, 6, !0),
        (32, 0, !0),
    ];
    let mut list = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend(
            [
                &tag.to_le_bytes()[..],
                &rights.to_le_bytes(),
                &id.to_le_bytes(),
            ]
            .concat(),
        );
    }
    let (folder, path) = file_with("a");
    xattr::set(folder.path(), "system.posix_acl_default", &list).unwrap();
    add(&path, "b");
    assert_eq!(xattr::get(&path, LIST).unwrap(), None);
    xattr::set(&path, LIST, &list).unwrap();
    add(&path, "c");
    assert_eq!(xattr::get(&path, LIST).unwrap(), Some(list));
}

#[test]
fn what_a_kill_has_left_goes_with_the_next_file_and_nothing_else_does() {
    let (folder, path) = file_with("old");
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at(".mads-save-Ab12Cd.parts")).unwrap();
    for name in [
        ".mads-save-Ab12Cd",
        ".mads-save-Ab12Cd.parts/a-0001.bag",
        ".mads-save-xyz789",
        ".mads-save-notes.txt",
    ] {
        fs::write(at(name), "half").unwrap();
    }
    replace(&path, "new").unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert!(at(".mads-save-notes.txt").exists());

    let growing = NewFile::create(&at("b"), IfExists::Refuse, Access::Usual).unwrap();
    let parts = StagingFolder::create_in(folder.path()).unwrap();
    staging::sweep(folder.path());
    assert!(parts.path().is_dir());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 5);
    growing.finish().unwrap();
}
