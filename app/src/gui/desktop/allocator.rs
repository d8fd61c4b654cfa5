//! Makes glibc give the memory of huge messages back, which keeps the window within its budget.

/// A block of this size gets pages of its own. Left to itself, glibc raises that limit to 32 MiB,
/// and each thread's heap then keeps the room of several huge messages.
const OWN_PAGES_BYTES: libc::c_int = 4 << 20;
/// A heap keeps this much free memory, so that ordinary messages cost no system calls.
const KEPT_FREE_BYTES: libc::c_int = 16 << 20;

/// Call it before any other thread starts.
#[expect(unsafe_code, reason = "the standard library has no such call")]
pub fn return_large_blocks() {
    // SAFETY: it takes no pointer, and no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, OWN_PAGES_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
    }
}
