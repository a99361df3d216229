"""Teaches Gymnasium's hopper to run, with numpy alone, and tries what it learnt on other engines.

    python examples/hopping.py [rounds of training]

It needs `physplug[all]`. The policy is a matrix, and it learns by augmented random search (Mania,
Guy and Recht, 2018): each world tries a nudged matrix, and the best nudges are kept.
"""

import sys
import time
from importlib.resources import files

import numpy as np

import physplug as pp
from physplug.batch.environment import RobotEnv

SCENE = pp.load(str(files("gymnasium") / "envs" / "mujoco" / "assets" / "hopper.xml"))
NUDGES, KEPT, NUDGE, RATE = 12, 6, 0.03, 0.02
STEPS = 500  # of 8 ms


class Hopping(RobotEnv):
    """The joints are the torso's x, height and tilt, and then the thigh, the leg and the foot."""

    def observations(self):
        return np.hstack((self.joints.positions[:, 1:], self.joints.speeds.clip(-10, 10)))

    def rewards(self, actions):
        return 1 + self.joints.speeds[:, 0]

    def terminations(self):
        height, tilt = self.joints.positions[:, 1:3].T
        return (height < 0.7) | (np.abs(tilt) > 0.2)


def play(env, policies, mean, spread, seed=None):
    """One episode in each world: its score, the metres that it went, and all that was seen."""
    observations, _ = env.reset(seed=seed)
    going = np.ones(env.num_envs, bool)
    scores, distances = np.zeros((2, env.num_envs))
    seen = []
    while going.any():
        seen.append(observations[going])
        actions = (policies @ ((observations - mean) / spread)[..., None])[..., 0]
        observations, rewards, fallen, timed_out, _ = env.step(actions)
        scores += rewards * going
        distances[going] = env.joints.positions[going, 0]
        going &= ~(fallen | timed_out)
    return scores, distances, np.concatenate(seen)


def train(rounds):
    env = Hopping(SCENE, 2 * NUDGES, max_episode_steps=STEPS, backend="builtin", threads=2)
    env.reset(seed=0)
    random = np.random.default_rng(0)
    policy = np.zeros(env.single_action_space.shape + env.single_observation_space.shape)
    count, total, squares, mean, spread = 0, 0, 0, 0, 1
    start = time.monotonic()
    for done in range(1, rounds + 1):
        nudges = random.normal(size=(NUDGES, *policy.shape))
        scores, distances, seen = play(
            env, policy + NUDGE * np.vstack((nudges, -nudges)), mean, spread
        )
        # It learns from the distance alone, as standing still would be an easy way to a score.
        pairs = distances.reshape(2, NUDGES)
        best = np.argsort(pairs.max(axis=0))[-KEPT:]
        gains = (pairs[0, best] - pairs[1, best]) / pairs[:, best].std()
        policy += RATE * np.tensordot(gains, nudges[best], 1) / KEPT
        count, total, squares = count + len(seen), total + seen.sum(0), squares + (seen**2).sum(0)
        mean = total / count
        spread = np.sqrt(squares / count - mean**2) + 1e-3
        if done % 25 == 0:
            spent = time.monotonic() - start
            print(f"{spent:4.0f} s: score {scores.mean():.0f}, {distances.mean():.1f} m")
    return policy, mean, spread


def try_everywhere(policy, mean, spread):
    print(f"\n{'engine':14} score  metres  share of the score")
    others = [each.name for each in pp.backends() if each.available and 3 in each.dimensions]
    own = None
    for backend in dict.fromkeys(["builtin", *others, *["mujoco:stock"] * ("mujoco" in others)]):
        try:
            env = Hopping(SCENE, 8, max_episode_steps=STEPS, backend=backend)
            scores, distances, _ = play(env, policy, mean, spread, seed=1)
        except pp.PhysplugError as error:
            print(f"{backend:14} {error}")
            continue
        own = own or scores.mean()
        print(
            f"{backend:14} {scores.mean():5.0f}  {distances.mean():6.1f}  {scores.mean() / own:.0%}"
        )


if __name__ == "__main__":
    try_everywhere(*train(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
