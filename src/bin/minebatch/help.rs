//! What the flags' own comments can't say: which are left out of `-h`, and what columns mean.

use clap::{Arg, Command};
use minebatch::Column;

/// The flags that only `--help` lists.
const RARE: &str = "actions as-is at-field coords each effort glob input-format move no-mmap pairs progress quiet \
    shape simd skip strict zero";

fn columns(title: &str, columns: impl IntoIterator<Item = Column>) -> String {
    let line = |column: Column| match column.name() {
        name if name.len() > 10 => format!("  {name}\n  {:10} {}\n", "", column.description()),
        name => format!("  {name:10} {}\n", column.description()),
    };
    format!("{title}\n{}", String::from_iter(columns.into_iter().map(line)))
}

/// The last step in building each subcommand. It is a method so that clap's attributes can call it.
pub(crate) trait Arrange {
    fn arranged(self) -> Self;
}

impl Arrange for Command {
    fn arranged(self) -> Command {
        arrange_help(self)
    }
}

/// Shortens a command's `-h`, and adds the columns to its help if it can measure them.
fn arrange_help(command: Command) -> Command {
    use Column::*;
    let is_rare = |flag: &Arg| RARE.split(' ').any(|rare| flag.get_long() == Some(rare));
    let has_flag = |name| command.get_arguments().any(|flag| flag.get_long() == Some(name));
    let (has_columns, measures) = (has_flag("columns"), has_flag("where"));
    if !measures && !has_flag("case") {
        return command;
    }
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let main = [Clicks, Mines, Zini, Noguess, Won, Solutions, Safe, Risk];
    let short = if has_columns { columns("Main columns:", main) + "\n" } else { String::new() };
    let all =
        columns("Columns (a ratio such as clicks/zini is one too):", Column::ALL.iter().copied());
    let long = if measures { all + "\n" } else { String::new() };
    command
        .mut_args(|flag| {
            // Without columns to write, these flags could only serve a condition.
            let is_needless =
                !has_columns && matches!(flag.get_long(), Some("game" | "move" | "actions"));
            let (is_hidden, is_rare) = (flag.is_hide_set() || is_needless, is_rare(&flag));
            flag.hide(is_hidden).hide_short_help(is_rare)
        })
        .after_help(format!("{short}{examples}\n\n--help has all the flags and columns."))
        .after_long_help(long + &examples)
}
