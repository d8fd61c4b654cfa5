//! Reads which file of the window imports which, through any re-exports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;
use syn::{File, ItemMod, ItemUse, Macro, UseTree};

/// A module's place under `gui`, such as `["model", "broker"]`.
pub type Module = Vec<String>;

/// What one file says, but for its tests.
#[derive(Default)]
pub struct Source {
    pub is_folder: bool,
    /// Each path that it uses, as it is written.
    paths: Vec<Vec<String>>,
    /// Each name that a `use` brings in, with its path.
    imported: BTreeMap<String, Vec<String>>,
}

pub struct Sources(pub BTreeMap<Module, Source>);

impl Sources {
    pub fn read(folder: &Path) -> Self {
        let mut sources = Self(BTreeMap::new());
        sources.add_folder(folder, &[]);
        sources
    }

    pub fn add(&mut self, module: Module, is_folder: bool, text: &str) {
        let file: File = syn::parse_file(text).unwrap();
        let mut source = Source {
            is_folder,
            ..Source::default()
        };
        source.visit_file(&file);
        self.0.insert(module, source);
    }

    /// Each module with one that defines something that it names.
    pub fn imports(&self) -> BTreeSet<(Module, Module)> {
        let mut imports = BTreeSet::new();
        for (module, source) in &self.0 {
            let targets = source
                .paths
                .iter()
                .filter_map(|path| self.resolve(module, path));
            imports.extend(
                targets
                    .filter(|it| it != module)
                    .map(|it| (module.clone(), it)),
            );
        }
        imports
    }

    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            let child = [module, &[name.to_owned()]].concat();
            let text = || std::fs::read_to_string(&path).unwrap();
            match name {
                "tests" | "boundaries" => {}
                _ if path.is_dir() => self.add_folder(&path, &child),
                _ if path.extension().is_none_or(|it| it != "rs") => {}
                "mod" => self.add(module.to_vec(), true, &text()),
                _ => self.add(child, false, &text()),
            }
        }
    }

    /// There is none for a path that leaves the window's code.
    fn resolve(&self, from: &Module, path: &[String]) -> Option<Module> {
        let (mut module, rest): (Module, &[String]) = match path {
            [root, gui, rest @ ..] if root == "crate" && gui == "gui" => (Vec::new(), rest),
            [root, ..] if root == "crate" => return None,
            _ => (from.clone(), path),
        };
        for (index, name) in rest.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            if name == "super" {
                module.pop()?;
            } else if self.0.contains_key(&child) {
                module = child;
            } else if let Some(origin) = self.0[&module].imported.get(name)
                && origin.first() != Some(name)
            {
                return self.resolve(&module, &[origin, &rest[index + 1..]].concat());
            } else if name != "self" {
                break;
            }
        }
        Some(module)
    }
}

impl Source {
    fn add_tree(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let name = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_tree(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.add_tree(it, path.clone()));
            }
            UseTree::Glob(_) => "*".to_owned(),
            UseTree::Name(leaf) => {
                if leaf.ident != "self" {
                    path.push(leaf.ident.to_string());
                }
                path[path.len() - 1].clone()
            }
            UseTree::Rename(leaf) => {
                path.push(leaf.ident.to_string());
                leaf.rename.to_string()
            }
        };
        self.imported.insert(name, path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Source {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&item.tree, Vec::new());
    }

    /// A single name is local, or has come in by a `use`.
    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(
                path.segments
                    .iter()
                    .map(|it| it.ident.to_string())
                    .collect(),
            );
        }
        syn::visit::visit_path(self, path);
    }

    /// Most macros take a list of expressions.
    fn visit_macro(&mut self, call: &Macro) {
        let list = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(list).unwrap_or_default() {
            self.visit_expr(&argument);
        }
    }

    /// `pub(in crate::gui)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.ident != "tests" {
            syn::visit::visit_item_mod(self, item);
        }
    }
}
