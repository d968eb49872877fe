//! The patterns of `--glob`, which mean what they do in ripgrep.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::{Error, Result};

/// The most patterns that the braces of one may stand for.
const MAX_ALTERNATIVES: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Globs {
    rules: Vec<Rule>,
    working_folder: PathBuf,
}

struct Rule {
    alternatives: Vec<Pattern>,
    takes: bool,
    is_for_folders: bool,
}

impl Globs {
    pub(crate) fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Globs> {
        let mut rules = Vec::new();
        for pattern in patterns {
            // Where `\` separates folders, users don't mean it as an escape.
            let text = pattern.as_ref().trim_end().replace(MAIN_SEPARATOR, "/");
            let malformed =
                |why| Error::usage(format_args!("the glob `{text}` is malformed: {why}"));
            if !text.is_empty() && !text.starts_with('#') {
                rules.push(Rule::new(&text).map_err(malformed)?);
            }
        }
        Ok(Globs { rules, working_folder: std::env::current_dir().unwrap_or_default() })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether something under `folder` is taken. A pattern with a slash may start from the working
    /// folder, as in ripgrep, or from that one.
    pub(super) fn take(&self, path: &Path, folder: &Path, is_folder: bool) -> bool {
        let from = |start: &Path| {
            let path = path.strip_prefix(start).unwrap_or(path);
            self.verdict(&path.strip_prefix(".").unwrap_or(path).to_string_lossy(), is_folder)
        };
        let verdicts = [from(&self.working_folder), from(folder)];
        verdicts.contains(&Some(true)) || !verdicts.contains(&Some(false))
    }

    /// The last matching rule decides. If any rule includes files, a file that matches no rule is excluded.
    fn verdict(&self, path: &str, is_folder: bool) -> Option<bool> {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let matches = |rule: &&Rule| {
            (is_folder || !rule.is_for_folders)
                && rule.alternatives.iter().any(|pattern| pattern.matches_with(path, options))
        };
        let unmatched =
            || (!is_folder && self.rules.iter().any(|rule| rule.takes)).then_some(false);
        self.rules.iter().rfind(matches).map(|rule| rule.takes).or_else(unmatched)
    }
}

impl Rule {
    fn new(text: &str) -> Result<Rule, &'static str> {
        let pattern = text.strip_prefix('!').unwrap_or(text);
        let trimmed = pattern.strip_suffix('/').unwrap_or(pattern);
        let anywhere = if trimmed.contains('/') { "" } else { "**/" };
        let inside = if trimmed.ends_with("/**") { "/*" } else { "" };
        let whole = format!("{anywhere}{}{inside}", trimmed.strip_prefix('/').unwrap_or(trimmed));
        let compile = |text: &String| {
            let parts = Vec::from_iter(text.split('/').map(with_single_stars));
            Pattern::new(&parts.join("/")).map_err(|error| error.msg)
        };
        Ok(Rule {
            alternatives: expand(&whole)?.iter().map(compile).collect::<Result<_, _>>()?,
            takes: pattern == text,
            is_for_folders: trimmed != pattern,
        })
    }
}

/// `**` only matches across folders when it is a whole path component, so elsewhere it becomes `*`.
fn with_single_stars(part: &str) -> String {
    let mut chars = Vec::from_iter(part.chars());
    chars.dedup_by(|a, b| part != "**" && (*a, *b) == ('*', '*'));
    String::from_iter(chars)
}

/// Expands braces, which the `glob` crate lacks, and translates escapes and `[^` into its syntax.
fn expand(pattern: &str) -> Result<Vec<String>, &'static str> {
    // For each open brace: the texts before it, and its finished alternatives.
    let mut open: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    let mut texts = vec![String::new()];
    let mut chars = pattern.chars().peekable();
    while let Some(next) = chars.next() {
        let literal = match (next, open.last_mut()) {
            ('{', _) => {
                open.push((std::mem::replace(&mut texts, vec![String::new()]), Vec::new()));
                continue;
            }
            (',', Some((_, finished))) => {
                finished.append(&mut std::mem::replace(&mut texts, vec![String::new()]));
                continue;
            }
            ('}', _) => {
                let (heads, mut tails) = open.pop().ok_or("a `}` has no `{`")?;
                tails.append(&mut texts);
                if heads.len() * tails.len() > MAX_ALTERNATIVES {
                    return Err("it has too many alternatives");
                }
                let joined =
                    heads.iter().flat_map(|head| tails.iter().map(move |tail| head.clone() + tail));
                texts = joined.collect();
                continue;
            }
            ('\\', _) => Pattern::escape(&chars.next().ok_or("it ends in `\\`")?.to_string()),
            ('[', _) => {
                let not = chars.next_if(|c| "!^".contains(*c)).map_or("", |_| "!");
                let mut set = String::from_iter(chars.next());
                set.extend(std::iter::from_fn(|| chars.next_if(|&c| c != ']')));
                format!("[{not}{set}{}", chars.next().ok_or("a `[` is never closed")?)
            }
            _ => next.to_string(),
        };
        texts.iter_mut().for_each(|text| *text += &literal);
    }
    if open.is_empty() { Ok(texts) } else { Err("a `{` is never closed") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_ripgrep() {
        let files = ["a.txt", "b.json", "x/a.txt", "x/y/c.csv", "x/{*}.txt"];
        let cases: [(&[&str], &[usize]); 13] = [
            (&["*.txt"], &[0, 2, 4]),
            (&["*.{json,c{sv,pp}}"], &[1, 3]),
            (&["!*.txt"], &[1, 3]),
            (&["*.txt", "!a*"], &[4]),
            (&["!a*", "*.txt"], &[0, 2, 4]),
            (&["/a.txt"], &[0]),
            (&["x/*"], &[2, 4]),
            (&["x/**"], &[2, 3, 4]),
            (&["in/**/c.*"], &[3]),
            (&["**.csv"], &[3]),
            (&["[^a{]*"], &[1, 3]),
            (&["[{][*][}].txt"], &[4]),
            (&["a.txt/"], &[]),
        ];
        for (patterns, expected) in cases {
            let (globs, folder) = (Globs::new(patterns).unwrap(), Path::new("in"));
            let taken =
                (0..files.len()).filter(|&n| globs.take(&folder.join(files[n]), folder, false));
            assert_eq!(Vec::from_iter(taken), expected, "{patterns:?}");
        }
        for malformed in ["{a", "a}", "[a"] {
            assert!(Globs::new([malformed]).is_err(), "{malformed}");
        }
    }
}
