//! Checks what each part of the window may import and name, as docs/ARCHITECTURE.md describes it.

mod imports;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use imports::{Module, Sources};

/// A part imports only from those after it.
const LAYERS: [&str; 8] = [
    "launch", "app", "shell", "pages", "parts", "model", "kit", "desktop",
];

/// For each child of a folder, the other children that it imports, each with an example. The
/// folder's own `mod.rs` is a child too.
type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, String>>;

fn of_window() -> Sources {
    Sources::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/gui"))
}

fn graph_of<'a>(folder: &[String], imports: &'a BTreeSet<(Module, Module)>) -> Graph<'a> {
    let child = |module: &'a Module| {
        let rest = module.strip_prefix(folder)?;
        Some(rest.first().map_or("mod", String::as_str))
    };
    let mut graph = Graph::new();
    for (from, to) in imports {
        if let Some((a, b)) = child(from).zip(child(to))
            && a != b
        {
            let example = format!("{} imports {}", from.join("/"), to.join("/"));
            graph.entry(a).or_default().insert(b, example);
        }
    }
    graph
}

/// The imports that lead from `start` back to it, if there are any.
fn cycle_through(graph: &Graph<'_>, start: &str) -> Option<Vec<String>> {
    let mut seen = BTreeSet::new();
    let mut ways = vec![(start, Vec::new())];
    while let Some((node, way)) = ways.pop() {
        for (&next, example) in graph.get(node).into_iter().flatten() {
            let way = [&way[..], std::slice::from_ref(example)].concat();
            if next == start {
                return Some(way);
            } else if seen.insert(next) {
                ways.push((next, way));
            }
        }
    }
    None
}

/// The files of one folder may import each other, but no cycle passes through a folder.
fn cycles(sources: &Sources) -> Vec<Vec<String>> {
    let imports = sources.imports();
    let folders = sources.0.iter().filter(|(_, source)| source.is_folder);
    folders
        .filter_map(|(module, _)| {
            let (name, parent) = module.split_last()?;
            cycle_through(&graph_of(parent, &imports), name)
        })
        .collect()
}

#[test]
fn no_cycle_of_imports_passes_through_a_folder() {
    let cycles = cycles(&of_window());
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn imports_go_down_the_layers() {
    let imports = of_window().imports();
    let layer = |name: &str| LAYERS.iter().position(|it| *it == name);
    let mut graph = graph_of(&[], &imports);
    graph.remove("mod");
    assert!(graph["pages"].contains_key("model"));
    for (from, targets) in graph {
        for (to, example) in targets {
            assert!(
                layer(from).is_some() && layer(from) < layer(to),
                "{example}"
            );
        }
    }
}

#[test]
fn no_page_imports_another() {
    let imports = of_window().imports();
    assert_eq!(graph_of(&["pages".to_owned()], &imports), Graph::new());
}

#[test]
fn a_cycle_is_found_behind_a_re_export_an_alias_or_a_macro() {
    for closing in [
        "use crate::gui::Again as Other;",
        "fn f() { super::super::a::run() }",
        "use crate::gui::{a::{self}}; ",
        "fn f() { vec![crate::gui::a::Thing]; }",
    ] {
        let mut sources = Sources(BTreeMap::new());
        let mut add = |path: &[&str], is_folder, text: &str| {
            sources.add(
                path.iter().map(ToString::to_string).collect(),
                is_folder,
                text,
            )
        };
        add(&[], true, "pub use a::Thing as Again;");
        add(&["a"], true, "use super::b::Inner; pub struct Thing;");
        add(&["b"], true, "pub use inner::Inner;");
        add(
            &["b", "inner"],
            false,
            &format!("mod tests {{ {closing} }}"),
        );
        assert_eq!(cycles(&sources).len(), 0, "{closing}");
        sources.add(vec!["b".into(), "inner".into()], false, closing);
        assert_eq!(
            cycles(&sources)[0],
            ["a imports b/inner", "b/inner imports a"],
            "{closing}"
        );
    }
}
