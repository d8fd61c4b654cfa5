//! A plan's file, and what its processes print.

use std::collections::HashSet;

use super::Target;
use crate::plan::{self, Plan};

const FILE: &str = r#"[director]
sample_rate = 1.5
[broker]
command = "mads broker -s 'my lab.ini'"
[sensor]
command = "python3 ${PWD}/sensor.py --id ${ID}"
after = "broker"
scale = 2
relaunch = true
"#;

pub(super) const PLANS: Target = Target {
    name: "plans",
    check: check_plan,
    seeds: || vec![FILE.into()],
};

pub(super) const OUTPUT: Target = Target {
    name: "output",
    check: plan::check_output,
    seeds: || {
        vec![
            "\x1b[1;31mrosso è\x1b[0m\tx\r\n10 %\r20 %\x1b[K\n\x1b[2Aagain\x08\n".into(),
            "\x1b]0;title\x07\x1b[38;5;208ma\x1b[38;2;1;2;3mb\x1b[2J\n".into(),
        ]
    },
};

/// Each process can be addressed by a name of its own.
fn check_plan(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(plan::FILE_NAME);
    std::fs::write(&path, input).unwrap();
    if let Ok(plan) = Plan::read(&path) {
        let names: HashSet<&str> = plan.instances.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names.len(), plan.instances.len());
    }
}
