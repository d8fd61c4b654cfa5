//! What only Windows needs.

use windows_sys::Win32::System::Console::{ATTACH_PARENT_PROCESS, AttachConsole};

/// A program with no console of its own must ask for that of the terminal that started it, or its
/// help and errors go nowhere. Output that is redirected stays so.
pub fn attach_to_terminal() {
    // SAFETY: it takes no pointer. After a double-click there is no terminal, and it just fails.
    #[expect(unsafe_code, reason = "the standard library has no such call")]
    unsafe {
        AttachConsole(ATTACH_PARENT_PROCESS);
    }
}
