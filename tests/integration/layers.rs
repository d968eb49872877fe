//! Imports point down the layers of `docs/architecture.md`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// From the top down. Modules on one line may not use each other.
const LIBRARY: &str = "solver
    board
    pipeline
    input output
    settings
    analysis
    chunk
    metrics columnar
    batch
    kernel random
    bitmap
    simd pool
    names text
    error
    bits cores memory setting
    sync";

const INPUT: &str = "sources
    detect
    containers
    survey formats
    records
    text
    parse
    fast_paths bytes
    settings";

/// The paths that follow `start` in some code, with braces spelled out: `a::{b, c}` is two.
fn paths_after(start: &str, code: &str) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    for rest in code.split(start).skip(1) {
        let (mut path, mut open, mut word) = (Vec::new(), Vec::new(), String::new());
        for next in rest.chars().filter(|c| !c.is_whitespace()) {
            if next.is_alphanumeric() || next == '_' {
                word.push(next);
                continue;
            }
            path.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
            match next {
                ':' => {}
                '{' => open.push(path.len()),
                _ => {
                    paths.push(path.clone());
                    open.truncate(open.len().saturating_sub((next == '}').into()));
                    let Some(&len) = open.last() else { break };
                    path.truncate(len);
                }
            }
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

type Module = Vec<String>;

/// The code of each module under a folder, without comments and tests.
fn modules(folder: &str) -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let file = entry.path().strip_prefix(&root).unwrap().with_extension("");
        if entry.file_type().is_file() && !file.starts_with("bin") && !file.ends_with("tests") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let names = file.iter().map(|part| part.to_str().unwrap().to_owned());
            modules.insert(
                names.filter(|name| !["mod", "lib", "main"].contains(&&**name)).collect(),
                lines.filter(|line| !line.trim().starts_with("//")).collect(),
            );
        }
    }
    modules
}

/// The modules that each module uses. A name that is passed on counts for the module that defines it.
fn imports(folder: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let modules = modules(folder);
    let paths_in = |module: &[String]| {
        let parent = &module[..module.len().saturating_sub(1)];
        let bases = [("crate::", &[][..]), ("super::", parent), ("self::", module)];
        Vec::from_iter(bases.into_iter().flat_map(|(start, base)| {
            paths_after(start, &modules[module]).into_iter().map(move |path| [base, &path].concat())
        }))
    };
    let paths =
        BTreeMap::from_iter(modules.keys().map(|module| (module.clone(), paths_in(module))));
    let home = |mut path: Vec<String>| loop {
        let len = (0..=path.len()).rfind(|&len| modules.contains_key(&path[..len])).unwrap();
        let is_passed_on =
            |other: &&Vec<String>| other.last() == path.get(len) && other.len() > len + 1;
        match paths[&path[..len]].iter().find(is_passed_on) {
            Some(origin) => path = origin.clone(),
            None => break path[..len].to_vec(),
        }
    };
    paths
        .iter()
        .map(|(user, used)| (user.clone(), used.iter().cloned().map(home).collect()))
        .collect()
}

fn depth(layers: &str, module: &str) -> usize {
    let found = layers.lines().position(|line| line.split_whitespace().any(|name| name == module));
    found.unwrap_or_else(|| {
        panic!("`{module}` is in no layer; add it here and to docs/architecture.md")
    })
}

#[test]
fn imports_point_down() {
    let (imports, mut upward) = (imports("src"), Vec::new());
    assert!(imports.values().flatten().count() > 500);
    for (user, used) in
        imports.iter().flat_map(|(user, all)| all.iter().map(move |used| (user, used)))
    {
        let (layers, a, b) = match (&user[..], &used[..]) {
            ([top, a, ..], [other, b, ..]) if top == "input" && other == top => (INPUT, a, b),
            ([a, ..], [b, ..]) => (LIBRARY, a, b),
            _ => continue,
        };
        if depth(layers, a) >= depth(layers, b) && a != b {
            upward.push(format!("{} uses {}", user.join("/"), used.join("/")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

/// A `mod.rs` and the files under it may use each other, as they are parts of one module.
#[test]
fn no_files_import_each_other_in_a_cycle() {
    for mut imports in ["src", "src/bin/minebatch", "python/src"].map(imports) {
        for (user, used) in &mut imports {
            used.retain(|used| !used.starts_with(user) && !user.starts_with(used));
        }
        while let Some(leaf) =
            imports.iter().find(|(_, used)| used.is_empty()).map(|(leaf, _)| leaf.clone())
        {
            imports.remove(&leaf);
            imports.values_mut().for_each(|used| _ = used.remove(&leaf));
        }
        assert!(imports.is_empty(), "these lead to a cycle: {:?}", imports.keys());
    }
}

#[test]
fn the_library_names_settings_and_no_flags() {
    let known = &modules("src")[&["setting".to_owned()][..]];
    for (module, code) in modules("src").into_iter().filter(|(module, _)| *module != ["setting"]) {
        for placeholder in code.split('«').skip(1) {
            let name = placeholder.split(['=', '»']).next().unwrap();
            assert!(known.contains(&format!("\"{name}\"")), "{module:?}: {name}");
        }
        let mut flags = code.split(" --").skip(1).filter(|rest| !rest.starts_with("long=31"));
        assert!(flags.all(|rest| rest.starts_with("help")), "{module:?}");
    }
}
