//! The dependency rules of `docs/architecture.md`, checked on the source text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

const ROOT_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");

fn list_source_files(directory: &Path) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { list_source_files(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}

fn split_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The path of each `use` declaration in `source`.
fn list_imports(source: &str) -> impl Iterator<Item = &str> {
    source.split(';').filter_map(|statement| {
        let start = ["\nuse ", "\npub use ", ") use "]
            .iter()
            .find_map(|prefix| statement.find(prefix).map(|offset| offset + prefix.len()))?;
        Some(&statement[start..])
    })
}

/// The table of modules in `docs/architecture.md` is in dependency order.
#[test]
fn modules_use_only_those_above_them_in_the_architecture() {
    let source_directory = Path::new(ROOT_DIRECTORY).join("src");
    let guide = read_to_string(Path::new(ROOT_DIRECTORY).join("docs/architecture.md")).unwrap();
    let modules: Vec<&str> =
        guide.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    for path in list_source_files(&source_directory) {
        let relative_path = path.strip_prefix(&source_directory).unwrap().to_str().unwrap();
        let module = split_identifiers(relative_path).next().unwrap();
        if ["app", "bin", "lib"].contains(&module) {
            continue;
        }
        let index = modules.iter().position(|name| *name == module);
        let allowed = &modules[..=index.unwrap_or_else(|| panic!("{module} is not in the table"))];
        for crate_path in read_to_string(&path).unwrap().split("crate::").skip(1) {
            let dependency = split_identifiers(crate_path).next().unwrap();
            assert!(allowed.contains(&dependency), "{relative_path} uses {dependency}");
        }
    }
}

/// The sibling files that `path` imports from, directly or through a re-export in `mod.rs`.
fn find_imported_siblings(path: &Path) -> BTreeSet<PathBuf> {
    let parent_source = read_to_string(path.with_file_name("mod.rs")).unwrap_or_default();
    let resolve_name = |name: &str| {
        let reexport = list_imports(&parent_source)
            .find(|import| split_identifiers(import).skip(1).any(|item| item == name));
        let module = reexport.and_then(|import| split_identifiers(import).next()).unwrap_or(name);
        Some(path.with_file_name(format!("{module}.rs"))).filter(|sibling| sibling.exists())
    };
    let source = read_to_string(path).unwrap();
    (list_imports(&source).filter_map(|import| import.strip_prefix("super::")))
        .flat_map(|import| {
            let name_count = if import.starts_with('{') { usize::MAX } else { 1 };
            split_identifiers(import).take(name_count).filter_map(resolve_name)
        })
        .collect()
}

#[test]
fn files_of_a_module_have_no_import_cycle() {
    let mut imports: BTreeMap<PathBuf, BTreeSet<PathBuf>> =
        (list_source_files(&Path::new(ROOT_DIRECTORY).join("src")).into_iter())
            .filter(|path| !path.ends_with("mod.rs"))
            .map(|path| (path.clone(), find_imported_siblings(&path)))
            .collect();
    assert!(imports.values().any(|siblings| !siblings.is_empty()), "no import was resolved");
    // Topological elimination leaves only the files that are on a cycle or import from one.
    while let Some(leaf) = (imports.iter())
        .find(|(_, siblings)| siblings.iter().all(|sibling| !imports.contains_key(sibling)))
        .map(|(path, _)| path.clone())
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "remaining imports = {imports:#?}");
}
