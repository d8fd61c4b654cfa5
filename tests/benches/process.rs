//! What Linux's `/proc` says of a process.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::fs::{read_dir, read_to_string};

pub fn resident_mib(id: u32) -> f64 {
    mib_of(id, "VmRSS:").unwrap()
}

/// The most that it has had. There is none once it has ended.
pub fn peak_mib(id: u32) -> Option<f64> {
    mib_of(id, "VmHWM:")
}

fn mib_of(id: u32, label: &str) -> Option<f64> {
    let status = read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(label))?;
    let kib: f64 = line.trim_end_matches("kB").trim().parse().ok()?;
    Some(kib / 1024.0)
}

/// The processor time of this process and of the programs that it has waited for, in steps of 10 ms.
pub fn cpu_seconds_with_children() -> f64 {
    let figures = read_to_string("/proc/self/stat").unwrap();
    let (_, after_name) = figures.rsplit_once(") ").unwrap();
    let ticks = after_name.split(' ').skip(11).take(4);
    ticks.map(|it| it.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

/// The processor time of the threads that it has now.
pub fn cpu_seconds(id: u32) -> f64 {
    seconds_of(id, |_| true)
}

/// The same for this process's threads of that name.
pub fn thread_seconds(name: &str) -> f64 {
    seconds_of(std::process::id(), |own| own.trim() == name)
}

fn seconds_of(id: u32, is_counted: impl Fn(&str) -> bool) -> f64 {
    let nanoseconds = |thread: std::fs::DirEntry| {
        read_to_string(thread.path().join("comm"))
            .ok()
            .filter(|name| is_counted(name))?;
        let figures = read_to_string(thread.path().join("schedstat")).ok()?;
        figures.split(' ').next()?.parse::<f64>().ok()
    };
    let threads = read_dir(format!("/proc/{id}/task")).unwrap().flatten();
    threads.filter_map(nanoseconds).sum::<f64>() / 1e9
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
