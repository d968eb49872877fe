//! `*` and `?` in the names of inputs, which the shells of Windows leave to the program.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glob::MatchOptions;

/// Replaces each pattern by the paths that it matches, in sorted order. A file's own name is no
/// pattern.
pub(super) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let options = MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let mut expanded = Vec::new();
    for path in paths {
        let before = expanded.len();
        if let Some(text) = path.to_str()
            && text.contains(['*', '?'])
            && !path.exists()
            // Players' files have brackets in their names, so those are plain characters.
            && let Ok(matches) = glob::glob_with(&text.replace('[', "[[]"), options)
        {
            // A folder that can't be listed stays an input, and so fails in its turn.
            expanded.extend(matches.map(|found| found.unwrap_or_else(|error| error.path().into())));
            // On other systems the operating system's own message is clear enough.
            ensure!(!cfg!(windows) || expanded.len() > before, "no file matches {text}");
        }
        if expanded.len() == before {
            expanded.push(path.clone());
        }
    }
    Ok(expanded)
}
