//! The signs by which a file's first boards are probably something else. Each rule stands by itself.

use super::Sample;
use crate::{
    Error, Reason,
    bitmap::codes::{CLOSED, MINE},
    input::{Mine, Options},
};

type Rule = fn(&Sample, &Options) -> Option<Error>;

pub(super) const ALL: [Rule; 5] =
    [no_closed_cell, only_hashes, marks_beside_ones, coordinates, wrong_number];

/// Many tools write `*` or -1 for a closed cell, where by default they are known mines.
fn no_closed_cell(sample: &Sample, options: &Options) -> Option<Error> {
    let message = "the first positions have `*` or -1, which by default is a known mine, but no closed cell; \
        if it stands for a closed cell, name it with «closed»";
    has_mines_alone(sample, options).then(|| Error::doubtful(Reason::Positions, message))
}

pub(super) fn has_mines_alone(sample: &Sample, options: &Options) -> bool {
    options.legend.is_some() && sample.has(MINE) && !sample.has(CLOSED)
}

/// `#` is a mine in layouts, and often a closed cell in positions.
fn only_hashes(sample: &Sample, options: &Options) -> Option<Error> {
    let message = format_args!(
        "{} boards are nothing but `#`, so these may be positions; those are read with «closed»",
        sample.whole_boards
    );
    (sample.whole_boards > 1 && is_all_hashes(sample, options))
        .then(|| Error::doubtful(Reason::Positions, message))
}

pub(super) fn is_all_hashes(sample: &Sample, options: &Options) -> bool {
    let is_hash = |mine: &Mine| matches!(mine.symbols(), [only] if only.text == "#");
    options.legend.is_none()
        && sample.codes == 1 << MINE
        && options.mine.as_ref().is_none_or(is_hash)
}

/// With 0 for a safe cell, a 1 is taken for a mine. Beside `*` or `#` it is more likely a count.
fn marks_beside_ones(sample: &Sample, options: &Options) -> Option<Error> {
    let message = "the boards have both marks and ones; say which is a mine with «mine»";
    let has_both = options.mine.as_ref().is_some_and(Mine::takes_ones_as_usual)
        && sample.has(MINE)
        && sample.has(1);
    has_both.then(|| Error::doubtful(Reason::Ambiguous, message))
}

fn coordinates(sample: &Sample, options: &Options) -> Option<Error> {
    let mine = options.mine.as_ref()?;
    let board = sample.boards.iter().find(|board| board.values.are_coordinates(mine))?;
    let message = format_args!(
        "board {} is two wide and looks like a list of coordinates; records of those are read with «pairs» and «shape»",
        board.index
    );
    Some(Error::doubtful(Reason::Coordinates, message))
}

/// In a position, the numbers also count the mines under closed cells.
fn wrong_number(sample: &Sample, options: &Options) -> Option<Error> {
    options.mine.as_ref().filter(|mine| !mine.takes_ones_as_usual())?;
    let mut varied = sample.boards.iter().filter(|board| board.values.codes.count_ones() >= 3);
    let (board, (row, col)) =
        varied.find_map(|board| Some((board, board.values.first_wrong_number()?)))?;
    let message = format_args!(
        "on board {} the number at row {}, column {} contradicts the mines around it, \
         so these may be positions; those are read with «closed»",
        board.index,
        board.top + row + 1,
        col + 1
    );
    Some(Error::doubtful(Reason::Positions, message))
}

/// Whether the sample has no mine, and doesn't show that the file is meant to have none. Unlike the rules
/// above, this one is only settled by the rest of the file.
pub(super) fn lacks_mine(sample: &Sample, mine: &Mine, options: &Options) -> bool {
    // A bad board that is skipped may have had the only mine.
    let has_seen_all = sample.is_whole_file || sample.is_short && options.rules.keep_going;
    !(sample.has(MINE)
        || mine.takes_ones_as_usual() && sample.has(1)
        || sample.is_blank() && has_seen_all)
}

pub(crate) fn no_mine(mine: &Mine) -> Error {
    Error::doubtful(
        Reason::NoMine,
        format_args!(
            "the mine symbol {mine} never occurs; check «mine», pick the files that are layouts with «glob», \
             or if these boards have no mines, name their cells with «safe»"
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Input, Solver,
        input::{Rules, settings::field_map::FieldMap},
    };

    /// The places in [`ALL`] of the rules that some JSON breaks.
    fn broken(solver: Solver<'_>, reads_positions: bool, json: &str) -> Vec<usize> {
        let settings = solver.settings();
        let rules = Rules::new(settings, reads_positions).unwrap();
        let options = Options::new(settings, FieldMap::new(settings).unwrap(), rules).unwrap();
        let reading = options.survey.as_deref().unwrap();
        let sample = std::thread::scope(|scope| {
            Sample::take(
                Input::bytes(json.as_bytes()).open(reading, scope).unwrap(),
                reading,
                &options,
            )
        });
        assert!(sample.whole_boards > 0, "{json}");
        (0..ALL.len()).filter(|&place| ALL[place](&sample, &options).is_some()).collect()
    }

    #[test]
    fn each_rule_is_broken_by_its_own_sign_alone() {
        let (plain, nines) = (Solver::new, || Solver::new().mine(["9"]));
        let cases = [
            (plain(), true, "[[1,-1]]", "[[1,-1,-2]]"),
            (plain(), false, r###"["##"] ["##"]"###, r###"["##"] ["#."]"###),
            (plain().safe(["0"]), false, r#"["*1"]"#, r#"["01"]"#),
            (nines(), false, "[[0,9],[10,0],[0,12]]", "[[9,1],[1,1],[0,0]]"),
            (nines(), false, "[[9,2,0]]", "[[9,1,0]]"),
        ];
        assert_eq!(cases.len(), ALL.len());
        for (place, (solver, reads_positions, bad, good)) in cases.into_iter().enumerate() {
            assert_eq!(broken(solver.clone(), reads_positions, bad), [place], "{bad}");
            assert_eq!(broken(solver, reads_positions, good), [0; 0], "{good}");
        }
    }
}
