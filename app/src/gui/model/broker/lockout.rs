//! The warning before a change that would lock the window out.

pub fn lockout_warning(obstacle: &str) -> String {
    format!("After a relaunch with these settings, this window is locked out, because {obstacle}.")
}
