"""The environments follow Gymnasium's conventions."""

import copy
import pickle
import re

import gymnasium
import numpy as np
import pytest
from conftest import ROOT
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics

import minebatch

NAME = "minebatch.gym:Minesweeper-v0"
LAYOUTS = minebatch.generate("5x4/3", 7, 1, first_click="safe", where="clicks>2")


def first_closed(envs):
    return envs.action_masks().argmax(-1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("board", ["beginner", LAYOUTS])
@pytest.mark.parametrize("render_mode", [None, "ansi", "rgb_array"])
def test_the_checker_passes(board, render_mode):
    check_env(gymnasium.make(NAME, board=board, render_mode=render_mode).unwrapped)


def test_rendering():
    layout = [[0, 0, 0], [1, 0, 0], [0, 0, 1]]
    env = gymnasium.make(NAME, board=layout, at=(0, 2), render_mode="ansi")
    env.reset()
    env.step(3)
    assert env.render() == "?10\n*21\n???\n"
    envs = gymnasium.make_vec(NAME, 2, board=layout, at=(0, 2), render_mode="rgb_array")
    envs.reset()
    frame, _ = envs.render()
    assert (frame.shape, frame.dtype) == ((48, 48, 3), np.uint8)
    tiles = {frame[r : r + 16, c : c + 16].tobytes() for r in (0, 16, 32) for c in (0, 16, 32)}
    assert len(tiles) == len(set("?102"))


@pytest.mark.parametrize("options", [{"at": "random"}, {"board": LAYOUTS}])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_in_mid_game_goes_on_alike(options, clone):
    envs = clone(gymnasium.make_vec(NAME, 50, max_episode_steps=3, **options))
    envs.reset()
    for _ in range(5):
        envs.step(first_closed(envs))
    twin = clone(envs)
    for _ in range(30):
        np.testing.assert_equal(twin.step(first_closed(twin)), envs.step(first_closed(envs)))
    np.testing.assert_equal(twin.reset(), envs.reset())


def test_seeds_and_cases():
    def first(random):
        env = gymnasium.make(NAME, board="expert", first_click="opening").unwrapped
        env.reset()
        env.np_random = np.random.default_rng(random)
        return np.stack([env.reset()[0] for _ in range(5)]).tobytes()

    assert first(1) == first(1) != first(2)
    envs = gymnasium.make_vec(NAME, 3)
    positions, info = envs.reset(seed=5, options={"case": 1000})
    boards = minebatch.generate("beginner", 3, 5, skip=999, first_click="safe")
    assert info["case"].tolist() == [1000, 1001, 1002]
    np.testing.assert_array_equal(positions, minebatch.counts(boards, reveal="start", at=(0, 0)))
    for options in {"cases": 1}, {"case": 0}:
        with pytest.raises(ValueError, match="case"):
            envs.reset(options=options)


def test_boards_of_ones_own_come_in_a_cycle():
    layouts = np.array([[[0, 1, 0, 0, 0]], [[1, 0, 0, 1, 0]], [[0, 0, 1, 0, 0]]])
    env = gymnasium.make(NAME, board=layouts, at=[[0, 0], [0, 0], [0, 4]])
    found = [env.reset() for _ in range(3)]
    assert [info["case"] for _, info in found] == [1, 3, 1]
    assert found[1][0].tolist() == [[-2, -2, -2, 1, 0]]
    for wrong in {"at": (1, 0)}, {"at": "random"}, {"at": [[0, 0]] * 2}, {"rewards": {"lose": 1}}:
        with pytest.raises(ValueError, match=r"at=|lose"):
            gymnasium.make(NAME, board=layouts, **wrong)


def test_rewards_and_the_limit_on_steps():
    rewards = {"win": 5, "safe": 0.5, "idle": -0.25}
    envs = gymnasium.make_vec(
        NAME, 3, board=[[0, 1, 0, 1, 0]], rewards=rewards, max_episode_steps=2
    )
    envs.reset()
    assert envs.step([2, 0, 1])[1].tolist() == [0.5, -0.25, -1]
    _, found, ended, cut, _ = envs.step([4, 0, 0])
    assert (found.tolist(), ended.tolist(), cut.tolist()) == ([5, -0.25, 0], [1, 0, 0], [0, 1, 0])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_restarts_and_wrappers_are_those_of_gymnasiums_own_vector(mode):
    ours = gymnasium.make_vec(NAME, 1, board="4x4/3", autoreset_mode=mode, max_episode_steps=3)
    theirs = gymnasium.make_vec(
        NAME, 1, "sync", {"autoreset_mode": mode}, board="4x4/3", max_episode_steps=3
    )
    both = [NormalizeReward(RecordEpisodeStatistics(envs)) for envs in (ours, theirs)]
    np.testing.assert_equal(*(envs.reset(seed=1) for envs in both))
    for _ in range(200):
        action = first_closed(ours)
        steps = [envs.step(action) for envs in both]
        for *_, info in steps:
            info.get("episode", {}).pop("t", None)
            info["final_obs"] = list(info.get("final_obs", []))
        # Gymnasium's own limit also truncates a game that ends on its last step.
        np.testing.assert_equal(*((*step[:3], step[2] | step[3], step[4]) for step in steps))
    assert both[0].env.episode_count > 30


def test_the_manuals_training_learns():
    section = (ROOT / "docs/games.md").read_text().split("### Training")[1]
    names = {}
    exec(re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0], names)
    first, last = np.mean(names["means"][:5]), np.mean(names["means"][-20:])
    assert last > first + 0.1


@pytest.mark.filterwarnings("ignore:.*unconventional shape")
def test_the_environment_passes_gymnasium_s_checks():
    check_env(gymnasium.make(NAME, board="expert").unwrapped)


def test_episodes_are_the_games_that_play_plays():
    table = minebatch.play(np.zeros_like, "4x3/2", 3000, seed=1, first_click="safe")
    envs = gymnasium.make_vec(NAME, num_envs=16, board="4x3/2")
    positions, _ = envs.reset(seed=1)
    results, history = {}, []
    for _ in range(300):
        history.append((positions, positions.copy()))
        actions = (positions == -2).reshape(16, -1).argmax(axis=1)
        positions, rewards, ended, cut, info = envs.step(actions)
        assert positions in envs.observation_space and not cut.any() and not rewards[~ended].any()
        results |= zip(info["case"][ended], rewards[ended], strict=True)
    assert all(reward == 2 * table["won"][case - 1] - 1 for case, reward in results.items())
    played = table["case"][table["moves"] > 1]
    assert set(results) >= set(played[:500]) and set(results) <= set(played) and len(played) < 3000
    assert all(np.array_equal(*pair) for pair in history)


def test_clicks_on_an_open_cell_change_nothing_until_the_game_is_truncated():
    env = gymnasium.make(NAME, board="4x3/5")
    start, info = env.reset(seed=2)
    for step in range(1, 13):
        position, reward, ended, cut, _ = env.step(0)
        assert np.array_equal(position, start) and (reward, ended, cut) == (0, False, step == 12)
    assert env.reset()[1]["case"] > info["case"]
    with pytest.raises(ValueError, match="0 to 11"):
        env.step(12)
    with pytest.raises(ValueError, match="ends every game"):
        gymnasium.make(NAME, board="2x2/0").reset()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "60000x60000/10%"}, "at most 16,777,216 cells"),
        ({"num_envs": 10**9}, "too much memory"),
        ({"num_envs": 0}, "at least 1"),
        ({"board": "100x100/0"}, "ends every game"),
    ],
)
def test_the_environment_refuses_what_it_cannot_play(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec(NAME, **options).reset(seed=1)
