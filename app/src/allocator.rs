//! Has glibc keep a little free memory for reuse, and give that of huge messages back.

/// Call it before any other thread starts.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the standard library has no such call")]
pub fn tune() {
    /// A block of this size gets pages of its own. Left to itself, glibc raises that limit to
    /// 32 MiB, and each thread's heap then keeps the room of several huge messages.
    const OWN_PAGES_BYTES: libc::c_int = 4 << 20;
    /// A heap keeps this much free memory, so that ordinary batches cost no system calls.
    const KEPT_FREE_BYTES: libc::c_int = 16 << 20;
    // SAFETY: it takes no pointer, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, OWN_PAGES_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn tune() {}
