import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

ENVIRONMENTS = [
    ("LunarLander-v3", {}),
    ("LunarLander-v3", {"continuous": True}),
    ("BipedalWalker-v3", {}),
    ("BipedalWalkerHardcore-v3", {}),
    ("CarRacing-v3", {}),
]


@pytest.mark.parametrize(("name", "options"), ENVIRONMENTS)
def test_environment_passes_gymnasiums_checker_and_renders(install, monkeypatch, name, options):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    b2 = install("builtin")
    env = gymnasium.make(name, render_mode="rgb_array", **options).unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    first = env.render()
    for _ in range(10):
        env.step(env.action_space.sample())
    assert isinstance(env.world, b2.b2World)
    assert (env.render() != first).any()
    env.close()


@pytest.mark.parametrize("backend", ["builtin", "pymunk"])
def test_gymnasiums_pilot_solves_lunar_lander(install, backend):
    install(backend)
    from gymnasium.envs.box2d.lunar_lander import heuristic

    env = gymnasium.make("LunarLander-v3")
    scores = []
    for seed in range(9):
        observation, _ = env.reset(seed=seed)
        score, over = 0.0, False
        while not over:
            observation, reward, *ends, _ = env.step(heuristic(env, observation))
            score, over = score + reward, any(ends)
        scores.append(score)
    # On pybox2d one episode in eleven fails, and which one is a matter of chance.
    assert sorted(scores)[2] > env.spec.reward_threshold
