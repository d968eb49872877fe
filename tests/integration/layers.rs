//! Imports point down the layers of `docs/architecture.md`.

use std::{collections::BTreeMap, fs, path::Path};

/// From the top down. Modules on one line may not use each other.
const LIBRARY: &str = "solver
    board
    pipeline
    input output
    analysis
    chunk
    metrics columnar
    batch
    kernel random
    bitmap
    simd pool
    names text
    error bits cores memory sync";

/// The folders of `input/`, and the file that joins its formats.
const INPUT: &str = "sources
    detect
    containers
    formats
    records
    text
    bytes";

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

/// Each import of the library outside its tests: the path of the file, and that of what it uses.
fn imports() -> Vec<(Vec<String>, Vec<String>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let exports = paths_after("pub use crate::", &fs::read_to_string(root.join("lib.rs")).unwrap());
    let homes = BTreeMap::from_iter(exports.iter().map(|path| (path.last().unwrap(), path)));
    let mut imports = Vec::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let file = entry.path().strip_prefix(&root).unwrap().with_extension("");
        if entry.file_type().is_dir()
            || file.starts_with("bin")
            || ["lib", "tests"].iter().any(|name| file.ends_with(name))
        {
            continue;
        }
        let text = fs::read_to_string(entry.path()).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code = String::from_iter(lines.filter(|line| !line.trim().starts_with("//")));
        let user = Vec::from_iter(file.iter().map(|part| part.to_str().unwrap().to_owned()));
        let parent = &user[..user.len().saturating_sub(1 + usize::from(file.ends_with("mod")))];
        let relative =
            paths_after("super::", &code).into_iter().map(|path| [parent, &path].concat());
        for path in paths_after("crate::", &code).into_iter().chain(relative) {
            imports.push((
                user.clone(),
                homes.get(&path[0]).map_or(path.clone(), |home| home.to_vec()),
            ));
        }
    }
    imports
}

fn depth(layers: &str, module: &str) -> Option<usize> {
    layers.lines().position(|line| line.split_whitespace().any(|name| name == module))
}

#[test]
fn imports_point_down() {
    let (imports, mut upward) = (imports(), Vec::new());
    assert!(imports.len() > 1000);
    for (user, used) in imports {
        let is_down = match (&user[..], &used[..]) {
            ([a, ..], [b, ..]) if a != b => {
                depth(LIBRARY, a).expect(a) < depth(LIBRARY, b).expect(b)
            }
            ([top, a, ..], [_, b, ..]) if top == "input" => {
                depth(INPUT, a).zip(depth(INPUT, b)).is_none_or(|(a, b)| a <= b)
            }
            _ => true,
        };
        upward.extend((!is_down).then(|| format!("{} uses {}", user.join("/"), used.join("::"))));
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
