"""Rollback netcode. Two peers play air hockey, and each hears the other's input six steps late.

A peer guesses that the other's input has not changed. When the guess proves wrong, it restores
the snapshot of that step and simulates the steps since again. Both end with the same bits.
"""

import hashlib
import random

import physplug as pp

STEPS, LAG = 300, 6


class Peer:
    def __init__(self):
        self.world = world = pp.system("builtin").create_world(gravity=(0, 0))
        world.create_static_actor(pp.Chain([(-4, -2), (4, -2), (4, 2), (-4, 2)], closed=True))
        for y in (-1, 0, 1):
            world.create_dynamic_actor(pp.Circle(0.3), position=(0, y), restitution=0.9)
        self.mallets = [
            world.create_dynamic_actor(pp.Circle(0.5), position=(x, 0), linear_damping=1)
            for x in (-3, 3)
        ]
        self.inputs = ([], [])  # for each player, the force at each step that is known so far
        self.snapshots = {}
        self.rollbacks = 0

    def input_at(self, player, step):
        known = self.inputs[player]
        return known[min(step, len(known) - 1)] if known else (0, 0)

    def advance_to(self, end):
        for step in range(self.world.steps, end):
            self.snapshots[step] = self.world.snapshot()
            self.snapshots.pop(step - LAG - 1, None)
            for player, mallet in enumerate(self.mallets):
                mallet.add_force(self.input_at(player, step))
            self.world.step()

    def hear(self, player, force):
        step, now = len(self.inputs[player]), self.world.steps
        guess = self.input_at(player, step)
        self.inputs[player].append(force)
        if step < now and force != guess:
            self.world.restore(self.snapshots[step])
            self.advance_to(now)
            self.rollbacks += 1

    def checksum(self):
        state = self.world.state()
        return hashlib.sha256(state.positions.tobytes() + state.velocities.tobytes()).hexdigest()


def joystick(seed):
    """A force for each step, which changes three times a second."""
    chance = random.Random(seed)
    forces = [(chance.uniform(-12, 12), chance.uniform(-6, 6)) for _ in range(STEPS)]
    return [forces[step // 20] for step in range(STEPS)]


def play(lag):
    peers, joysticks = [Peer(), Peer()], [joystick(1), joystick(2)]
    for step in range(STEPS + lag):
        for me, peer in enumerate(peers):
            if step >= lag:
                peer.hear(1 - me, joysticks[1 - me][step - lag])
            if step < STEPS:
                peer.hear(me, joysticks[me][step])
                peer.advance_to(step + 1)
    return peers


for title, peer in zip(("left", "right", "no lag"), [*play(LAG), play(0)[0]], strict=True):
    print(f"{title:8}{peer.rollbacks:3} rollbacks, state {peer.checksum()[:16]}")
