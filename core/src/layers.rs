//! A module imports only from its own layer and those before it, and never in a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LAYERS: [&[&str]; 10] = [
    &[
        "value",
        "pointer",
        "text",
        "clock",
        "cancel",
        "progress",
        "rate_limit",
        "worker",
        "pipeline",
        "host",
        "http",
        "open_files",
        "file",
        "sockets",
        "severity",
    ],
    &["topic", "wire", "keys", "password", "stream", "simulation"],
    &["settings", "zmtp"],
    &[
        "series",
        "discovery",
        "amqp",
        "bag",
        "journal",
        "recording",
        "listen",
    ],
    &["pose", "signal"],
    &["source"],
    &["health", "index", "alarm", "plan"],
    &["broker"],
    &["store", "admin"],
    &["export", "bridge", "python_agent"],
];
/// These serve the tests only.
const UNLAYERED: [&str; 4] = ["lib", "layers", "testing", "fuzzing"];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The code of a file or a folder, without its tests.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    if path.ends_with("tests.rs") {
        String::new()
    } else {
        code.to_owned()
    }
}

/// The first name of each path from `crate`, also within braces.
fn imports_of(code: &str) -> BTreeSet<String> {
    let paths = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    let first_name = |path: &str| {
        path.trim()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect()
    };
    paths
        .map(first_name)
        .filter(|name: &String| layer_of(name).is_some())
        .collect()
}

#[test]
fn modules_keep_to_their_layers_and_form_no_cycle() {
    let mut imports = BTreeMap::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .read_dir()
        .unwrap()
    {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if !UNLAYERED.contains(&&*module) {
            let layer = layer_of(&module).unwrap_or_else(|| panic!("{module} has no layer"));
            let mut used = imports_of(&code_of(&path));
            used.remove(&module);
            for other in &used {
                assert!(layer_of(other) <= Some(layer), "{module} imports {other}");
            }
            imports.insert(module, used);
        }
    }
    while let Some(leaf) = imports
        .keys()
        .find(|name| imports[*name].iter().all(|it| !imports.contains_key(it)))
    {
        imports.remove(&leaf.clone());
    }
    assert!(
        imports.is_empty(),
        "there is a cycle among {:?}",
        imports.keys()
    );
}

#[test]
fn imports_are_found_in_each_spelling() {
    let found = imports_of("use crate::{Value, amqp, bag::Reader};\nlet a = crate::store::Store;");
    assert_eq!(Vec::from_iter(found), ["amqp", "bag", "store"]);
}
