"""Find the coins, and put the crate on the plate. Arrows walk, space jumps, E takes and drops."""

import math
from pathlib import Path

import pygame

import physplug as pp

WIDTH, HEIGHT = 960, 544

level = pp.load(Path(__file__).with_name("platformer.tmx"))  # open it in Tiled
world = pp.system().create_world(level)
player = world.avatar("player")
crate, ferry, plate = map(world.actor, ["crate", "ferry", "plate"])
homes = {actor: actor.position for actor in (player.actor, crate)}


def run_the_level(world):
    ferry.velocity = (102 * math.sin(world.time), 0)
    for actor, home in homes.items():
        if actor.position.y > HEIGHT + 100:
            actor.position, actor.velocity = home, (0, 0)


world.before_step(run_the_level)
player.on(pp.SensorEnter, lambda event: event.second.destroy(), "coin")

pygame.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
pygame.display.set_caption(f"Platformer on {world.backend}")
font, clock = pygame.font.Font(size=28), pygame.time.Clock()

playing = True
while playing:
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            playing = False
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
            player.jump()
        elif event.type == pygame.KEYUP and event.key == pygame.K_SPACE:
            player.cut_jump()
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_e and not player.drop():
            player.take()
    keys = pygame.key.get_pressed()
    player.move((220 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]), 0))

    world.step(elapsed=clock.tick(60) / 1000)

    coins = len(world.find_actors(tag="coin"))
    won = not coins and crate in plate.touching
    status = f"Coins to find: {coins}" if coins else "Carry the crate to the plate with E."
    position, _ = player.actor.interpolated_pose
    left = min(max(position.x - WIDTH / 2, 0), level.window[1].x - WIDTH)
    screen.fill("#e3f0f8")
    world.draw(screen, window=((left, 0), (left + WIDTH, HEIGHT)))
    screen.blit(font.render("You win!" if won else status, True, "#333333"), (48, 20))
    pygame.display.flip()
