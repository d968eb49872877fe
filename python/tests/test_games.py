"""Agents and recorded games."""

import _thread
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minebatch

GAMES = {"seed": 1, "first_click": "safe"}
SCORES = ["won", "guesses", "moves", "blunders", "illegal", "opened", "ending"]


def first_closed(positions):
    return np.zeros(positions.shape, np.float32)


def safest(positions):
    cells = minebatch.solve(positions, "next_row,next_col", total=10)
    return np.stack([cells["next_row"], cells["next_col"]], axis=1) - 1


def assert_same(table, other, names):
    for name in names:
        assert list(table[name]) == list(other[name]), name


def test_safest_as_an_agent_wins_its_own_games_without_a_blunder():
    table = minebatch.play(safest, "beginner", 500, **GAMES)
    own = minebatch.solve(minebatch.generate("beginner", 500, **GAMES), "won,guesses", at=(0, 0))
    assert list(table) == ["case", *SCORES]
    assert_same(table, own, ["won", "guesses"])
    assert set(table["ending"]) == {"won", "guess"} and not table["blunders"].any()


def test_clicks_score_the_same_when_recorded_and_nothing_depends_on_the_batch(tmp_path):
    def play(**options):
        columns = ["case", "board", "game", *SCORES]
        spec = "3-6x3-4/1-3"
        return minebatch.play(first_closed, spec, 5000, 1, columns=columns, **options)

    table = play(first_click="none", at="random")
    assert set(table["ending"]) == {"won", "start", "guess", "blunder"}
    assert_same(table, play(first_click="none", at="random", batch=7, threads=1), table)
    frame = pd.DataFrame(table)[["board", "game"]]
    assert_same(table, minebatch.solve(frame, game="game"), ["case", *SCORES])
    for name, save in ("a.parquet", frame.to_parquet), ("a.csv", frame.to_csv):
        save(tmp_path / name, index=False)
        assert_same(table, minebatch.solve_file(tmp_path / name, game="game"), SCORES)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64", "bool"])
def test_the_first_closed_cell_of_the_least_value_is_clicked(dtype):
    values = np.random.default_rng(1).integers(0, 3, (9, 9)).astype(dtype)

    def cells(positions):
        masked = np.where(positions == -2, values, np.inf).reshape(len(positions), -1)
        return np.stack(np.divmod(masked.argmin(axis=1), 9), axis=1)

    agents = cells, lambda positions: np.broadcast_to(values, positions.shape)
    tables = [minebatch.play(agent, "beginner", 200, columns="game", **GAMES) for agent in agents]
    assert tables[0] == tables[1]


def test_boards_of_any_source_keep_their_fields():
    records = [{"id": n, "board": ["..", "..", ".*"]} for n in "ab"]
    table = minebatch.play(first_closed, records, at=(0, 0), with_fields="id", columns="won,clicks")
    assert {name: list(values) for name, values in table.items()} == {
        "id": ["a", "b"],
        "won": [1, 1],
        "clicks": [2, 2],
    }
    assert len(minebatch.play(first_closed, "beginner", 0, **GAMES)["ending"]) == 0


def interrupt(positions):
    _thread.interrupt_main()
    return first_closed(positions)


@pytest.mark.parametrize(
    ("agent", "error", "text"),
    [
        (lambda positions: 1 / 0, ZeroDivisionError, None),
        (interrupt, KeyboardInterrupt, None),
        (lambda positions: None, TypeError, "NoneType"),
        (lambda positions: positions[0], ValueError, "shape"),
        (lambda positions: positions * np.nan, ValueError, "case 1: .*NaN"),
        (lambda positions: np.full((len(positions), 2), np.nan), ValueError, "NaN"),
        (lambda positions: np.zeros((len(positions), 2), int), ValueError, r"case 1: .*\(0, 0\)"),
        (lambda positions: np.full((len(positions), 2), -1), ValueError, "case 1: .*outside"),
    ],
)
def test_a_bad_agent_ends_an_endless_call(agent, error, text):
    with pytest.raises(error, match=text):
        minebatch.play(agent, "expert", 1e15, batch=64, **GAMES)


def test_an_agent_runs_on_the_calling_thread_and_its_arrays_never_change():
    seen = []

    def agent(positions):
        assert threading.current_thread() is threading.main_thread() and len(positions) <= 50
        seen.append((positions, positions.copy()))
        return first_closed(positions)

    minebatch.play(agent, "beginner", 300, batch=50, **GAMES)
    assert len(seen) > 6 and all(np.array_equal(*pair) for pair in seen)


@pytest.mark.parametrize("columns", ["case,won", "case, won", ["case", "Won"], [" WON ", "Case"]])
def test_a_column_means_the_agents_game_however_it_is_spelled(columns):
    table = minebatch.play(
        first_closed, "beginner", 300, seed=1, first_click="safe", columns=columns
    )
    assert sorted(table) == ["case", "won"]
    assert table["won"].mean() < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first_click": "safe", "where": "won=1"}, "once the games have been played"),
        ({"first_click": "safe", "where": "Guesses/clicks<1"}, "once the games have been played"),
        ({"first_click": "safe", "top": 3, "by": "moves"}, "once the games have been played"),
        ({"first_click": "safe", "columns": "Won/clicks"}, "ratio"),
        ({"first_click": "safe", "player": "lookahead"}, "no use"),
        ({}, "first_click"),
        ({"columns": "case"}, "first_click"),
    ],
)
def test_play_never_reports_a_built_in_player(options, message):
    with pytest.raises(ValueError, match=message):
        minebatch.play(first_closed, "beginner", 10, seed=1, **options)


def test_play_holds_a_bounded_number_of_cells():
    sizes = []

    def agent(positions):
        sizes.append(positions.size)
        return first_closed(positions)

    table = minebatch.play(agent, "1000x1000/30%", 90, seed=1, first_click="safe", columns="won")
    assert len(table["won"]) == 90
    assert max(sizes) < 70e6


def test_a_game_that_cannot_be_scored_is_skipped_alone():
    # Each click on this board takes an analysis of all its cells, which uses up the budget.
    hard = np.indices((2000, 2000)).sum(0) % 2 == 1
    hard[0, 1] = False
    easy = np.array([[False, True, False]])
    clicks = iter([(2 * (n // 900) + 4, 2 * (n % 900)) for n in range(700)] + [(1, 0)])

    def agent(positions):
        return [(0, 2)] * len(positions) if positions.shape[1] == 1 else [next(clicks)]

    lines = "\n".join("".join(row) for row in np.where(hard, "*", "."))
    options = {"at": (0, 0), "columns": "case,rows,guesses,game", "keep_going": True}
    with pytest.warns(UserWarning, match="skipped case 2: scoring the game ran out"):
        table = minebatch.play(agent, {"board": [easy, lines, easy]}, **options)
    assert (table["case"].tolist(), table["rows"].tolist()) == ([1, 3], [1, 1])
    assert table["game"] == [[[0, 0], [0, 2]]] * 2


def test_play_stops_on_ctrl_c_while_it_scores():
    # Scoring these clicks would take far longer than the timer.
    board = np.indices((3000, 3000)).sum(0) % 2 == 1
    clicks = iter([(2 * (n // 1400) + 4, 2 * (n % 1400)) for n in range(2000)])

    def agent(_):
        if (click := next(clicks, None)) is None:
            threading.Timer(0.3, _thread.interrupt_main).start()
        return [click or (0, 1)]

    with pytest.raises(KeyboardInterrupt):
        minebatch.play(agent, board, at=(0, 0), effort=10**6)


def test_play_takes_the_environments_actions():
    def actions(positions):
        return (positions.reshape(len(positions), -1) == -2).argmax(1)

    def play(agent):
        return minebatch.play(
            agent, "6x4/4", 30_000, 1, first_click="safe", columns="won,moves,flags"
        )

    np.testing.assert_equal(play(actions), play(np.zeros_like))
    with pytest.raises(ValueError, match="outside the board"):
        play(lambda positions: np.full(len(positions), -1))


def test_recorded_moves_from_python_and_parquet(run):
    steps = [
        {"move": {"button": b, "row": 0, "col": c}, "seconds": 1.5} for b, c in [(1, 1), (0, 2)]
    ]
    table = pa.table({"board": [[".*.."]], "steps": [steps], "first": [[0, 0]]})
    pq.write_table(table, "a.parquet")
    options = {"game": "steps.move", "actions": {0: "click", 1: "flag"}, "at_field": "first"}
    for found in [
        minebatch.solve(table, "ending,moves,flags", **options),
        minebatch.solve_file("a.parquet", "ending,moves,flags", **options),
    ]:
        assert [column[0] for column in found.values()] == ["flagged", 3, 1]
