//! Copies bytes out of another process's shared memory, on each system.

#[cfg(target_os = "linux")]
pub(super) use linux::Segment;
#[cfg(not(target_os = "linux"))]
pub(super) use mapped::Segment;

/// It is read as a file, because a mapping of one that is cut short would end the program.
#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::os::unix::fs::{FileExt as _, OpenOptionsExt as _};
    use std::sync::atomic::{Ordering, fence};

    pub(in crate::wire) struct Segment(File, u64);

    impl Segment {
        pub(in crate::wire) fn open(name: &str) -> Option<Self> {
            // Any user can put a link or a pipe there.
            let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
            let file = File::options()
                .read(true)
                .custom_flags(flags)
                .open(format!("/dev/shm{name}"))
                .ok()?;
            let size = file.metadata().ok().filter(|it| it.is_file())?.len();
            Some(Self(file, size))
        }

        pub(in crate::wire) fn size(&self) -> u64 {
            self.1
        }

        pub(in crate::wire) fn read(&self, at: u64, length: u64) -> Option<Vec<u8>> {
            let mut bytes = vec![0; length.try_into().ok()?];
            self.0.read_exact_at(&mut bytes, at).ok()?;
            fence(Ordering::Acquire);
            Some(bytes)
        }
    }
}

/// On these systems a segment can only be mapped, and cannot shrink.
#[cfg(not(target_os = "linux"))]
#[allow(unsafe_code, reason = "the system's calls for shared memory")]
mod mapped {
    use std::ffi::c_void;
    use std::sync::atomic::{Ordering, fence};

    pub(in crate::wire) struct Segment {
        start: *mut c_void,
        size: usize,
    }

    impl Segment {
        #[cfg(unix)]
        pub(in crate::wire) fn open(name: &str) -> Option<Self> {
            use std::os::fd::FromRawFd as _;
            let name = std::ffi::CString::new(name).ok()?;
            // SAFETY: the name is a C string.
            let descriptor = unsafe { libc::shm_open(name.as_ptr(), libc::O_RDONLY) };
            // SAFETY: a descriptor that is not negative is new, and nobody else owns it.
            let file =
                (descriptor >= 0).then(|| unsafe { std::fs::File::from_raw_fd(descriptor) })?;
            let size = file.metadata().ok()?.len().try_into().ok()?;
            // SAFETY: the system chooses the address, so no memory of ours is replaced.
            let start = unsafe {
                libc::mmap(
                    std::ptr::null_mut(),
                    size,
                    libc::PROT_READ,
                    libc::MAP_SHARED,
                    descriptor,
                    0,
                )
            };
            (start != libc::MAP_FAILED).then(|| Self { start, size })
        }

        #[cfg(windows)]
        pub(in crate::wire) fn open(name: &str) -> Option<Self> {
            use std::os::windows::io::{FromRawHandle as _, OwnedHandle};

            use windows_sys::Win32::System::Memory::{
                FILE_MAP_READ, MEM_COMMIT, MEMORY_BASIC_INFORMATION, MapViewOfFile,
                OpenFileMappingW, VirtualQuery,
            };
            let name =
                Vec::from_iter(format!("Local\\{}\0", name.strip_prefix('/')?).encode_utf16());
            // SAFETY: the name ends with a zero.
            let section = unsafe { OpenFileMappingW(FILE_MAP_READ, 0, name.as_ptr()) };
            // SAFETY: a handle that is not null is new, and nobody else owns it.
            let _owned =
                (!section.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(section) })?;
            // SAFETY: the handle is open, and the system chooses the address.
            let start = unsafe { MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) }.Value;
            let mut segment = (!start.is_null()).then(|| Self { start, size: 0 })?;
            let mut region = MEMORY_BASIC_INFORMATION::default();
            // SAFETY: it writes no more than the size that it is given.
            unsafe { VirtualQuery(start, &mut region, size_of_val(&region)) };
            segment.size = region.RegionSize;
            (region.State == MEM_COMMIT).then_some(segment)
        }

        pub(in crate::wire) fn size(&self) -> u64 {
            self.size as u64
        }

        pub(in crate::wire) fn read(&self, at: u64, length: u64) -> Option<Vec<u8>> {
            let mut bytes =
                vec![0_u8; (at.checked_add(length)? <= self.size()).then_some(length as usize)?];
            // SAFETY: the range is within the mapping. The bytes may change meanwhile, so no
            // reference to them is made, and the caller checks the copy.
            unsafe {
                self.start
                    .cast::<u8>()
                    .add(at as usize)
                    .copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len())
            };
            fence(Ordering::Acquire);
            Some(bytes)
        }
    }

    impl Drop for Segment {
        #[cfg(unix)]
        fn drop(&mut self) {
            // SAFETY: this is the mapping that `open` made, and nothing points into it.
            unsafe { libc::munmap(self.start, self.size) };
        }

        #[cfg(windows)]
        fn drop(&mut self) {
            use windows_sys::Win32::System::Memory::{MEMORY_MAPPED_VIEW_ADDRESS, UnmapViewOfFile};
            // SAFETY: this is the view that `open` made, and nothing points into it.
            unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.start }) };
        }
    }
}
