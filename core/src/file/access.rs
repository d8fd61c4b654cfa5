//! Who may read and write a file: its owner, its mode and its access control list.

pub(super) use platform::{copy, make_private};

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, chown};
    use std::path::Path;
    use std::{fs, io};

    /// Fails unless `to` ends up with exactly the access of `from`.
    pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
        let old = fs::metadata(from)?;
        let new = fs::metadata(to)?;
        if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
            chown(to, Some(old.uid()), Some(old.gid()))?;
        }
        copy_attributes(from, to)?;
        fs::set_permissions(to, old.permissions())
    }

    pub(crate) fn make_private(path: &Path) -> io::Result<()> {
        // The mode's bits for the group also cap every entry of an access control list.
        if fs::metadata(path)?.mode() & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        }
        Ok(())
    }

    /// The access control list is one of the extended attributes.
    #[cfg(not(target_os = "macos"))]
    fn copy_attributes(from: &Path, to: &Path) -> io::Result<()> {
        let names = |path: &Path| xattr::list(path).into_iter().flatten();
        for name in names(from).chain(names(to)) {
            match (xattr::get(from, &name)?, xattr::get(to, &name)?) {
                (old, new) if old == new => {}
                (Some(value), _) => xattr::set(to, &name, &value)?,
                (None, _) => xattr::remove(to, &name)?,
            }
        }
        Ok(())
    }

    #[cfg(target_os = "macos")]
    #[expect(unsafe_code, reason = "no crate wraps this call")]
    fn copy_attributes(from: &Path, to: &Path) -> io::Result<()> {
        use std::os::fd::AsRawFd as _;
        let from = fs::File::open(from)?;
        let to = fs::File::options().write(true).open(to)?;
        let state = std::ptr::null_mut();
        let parts = libc::COPYFILE_ACL | libc::COPYFILE_XATTR;
        // SAFETY: both descriptors are open, and the state may be null.
        match unsafe { libc::fcopyfile(from.as_raw_fd(), to.as_raw_fd(), state, parts) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(windows)]
#[expect(
    unsafe_code,
    reason = "the standard library has no access control lists"
)]
mod platform {
    use std::ffi::{CStr, OsStr};
    use std::io;
    use std::os::windows::ffi::OsStrExt as _;
    use std::path::Path;

    use windows_sys::Win32::Foundation::LocalFree;
    use windows_sys::Win32::Security::Authorization::{
        ConvertSidToStringSidA,
        ConvertStringSecurityDescriptorToSecurityDescriptorW as parse_descriptor, SDDL_REVISION_1,
    };
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION as LIST, GetFileSecurityW, GetTokenInformation, SetFileSecurityW,
        TOKEN_USER, TokenUser,
    };

    /// A list has at most 64 KiB.
    const DESCRIPTOR_BYTES: u32 = 65 << 10;

    pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
        let from = wide(from);
        let to = wide(to);
        let mut buffer = vec![0_u64; DESCRIPTOR_BYTES as usize / 8];
        let mut needed = 0;
        let descriptor = buffer.as_mut_ptr().cast();
        // SAFETY: both names end in NUL. The first call fills the aligned buffer, within its size,
        // with the descriptor that the second reads.
        check(unsafe {
            GetFileSecurityW(
                from.as_ptr(),
                LIST,
                descriptor,
                DESCRIPTOR_BYTES,
                &mut needed,
            ) != 0
                && SetFileSecurityW(to.as_ptr(), LIST, descriptor) != 0
        })
    }

    pub(crate) fn make_private(path: &Path) -> io::Result<()> {
        // The file's owner would not do: a program that runs elevated gives its files to the
        // administrators, and the same user could then not read them later.
        let user_and_system = format!("D:P(A;;FA;;;{})(A;;FA;;;SY)", user_id()?);
        let text = wide(user_and_system);
        let path = wide(path);
        let no_size = std::ptr::null_mut();
        let mut descriptor = std::ptr::null_mut();
        // SAFETY: both texts end in NUL. The descriptor is used only if it was made, and then
        // freed.
        unsafe {
            check(parse_descriptor(text.as_ptr(), SDDL_REVISION_1, &mut descriptor, no_size) != 0)?;
            let outcome = check(SetFileSecurityW(path.as_ptr(), LIST, descriptor) != 0);
            LocalFree(descriptor);
            outcome
        }
    }

    /// Such as `S-1-5-21-…`.
    fn user_id() -> io::Result<String> {
        // `GetCurrentProcessToken` gives this, but is only a macro.
        let own_token = std::ptr::without_provenance_mut(-4_isize as usize);
        let mut buffer = [0_u64; 32];
        let size = size_of_val(&buffer) as u32;
        let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
        let mut needed = 0;
        let mut text = std::ptr::null_mut();
        // SAFETY: the first call fills the aligned buffer, within its size, with the id that the
        // second reads. The text ends in NUL, is read only if it was made, and is then freed.
        unsafe {
            if GetTokenInformation(own_token, TokenUser, user.cast(), size, &mut needed) == 0
                || ConvertSidToStringSidA((*user).User.Sid, &mut text) == 0
            {
                return Err(io::Error::last_os_error());
            }
            let id = CStr::from_ptr(text.cast()).to_string_lossy().into_owned();
            LocalFree(text.cast());
            Ok(id)
        }
    }

    fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
        text.as_ref().encode_wide().chain([0]).collect()
    }

    /// FAT has no lists, and so nothing to keep.
    fn check(has_worked: bool) -> io::Result<()> {
        const NOT_SUPPORTED: [i32; 2] = [1, 50];
        let error = io::Error::last_os_error();
        if has_worked
            || error
                .raw_os_error()
                .is_some_and(|code| NOT_SUPPORTED.contains(&code))
        {
            return Ok(());
        }
        Err(error)
    }
}
