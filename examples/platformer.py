"""Find the coins, and put the crate on the plate. Arrows walk, space jumps, E takes and drops."""

import math

import pygame

import physplug as pp

WIDTH, HEIGHT = 960, 540
GRASS, GOLD = pp.Style(fill="#a9c78f"), pp.Style(fill="#f2b84b", stroke="#c98f22")
START = (60, 400)

# Pixels, with y down.
world = pp.system().create_world(gravity=(0, 1200), units_per_meter=50)
near_bank = [(-40, 0), (0, 0), (0, 440), (160, 440), (300, 380), (380, 380), (380, 370)]
near_bank += [(460, 370), (460, 600), (-40, 600)]
far_bank = [(980, 370), (1400, 370), (1400, 0), (1440, 0), (1440, 600), (980, 600)]
for outline in (near_bank, [(550, 370), (660, 370), (660, 600), (550, 600)], far_bank):
    world.create_static_actor(pp.Polygon(outline), style=GRASS)
for place in [(230, 360), (505, 270), (820, 330), (1040, 270)]:
    world.create_static_actor(pp.Circle(10), position=place, sensor=True, tags="coin", style=GOLD)

ferry = world.create_movable_actor(pp.Box((110, 16)), position=(718, 378))
crate = world.create_dynamic_actor(
    pp.Box((28, 28)), position=(1120, 356), mass=10, style=pp.Style(fill="#d9a066")
)
plate = world.create_static_actor(pp.Box((90, 8)), position=(1330, 366), sensor=True, style=GOLD)
player = world.create_avatar(
    pp.Capsule(radius=14, height=64),
    pp.AvatarDef(jump_speed=460, step_height=14),
    position=START,
    mass=70,
    style=pp.Style(fill="#ee7c5b"),
)


def shuttle(world):
    ferry.velocity = (102 * math.sin(world.time), 0)


def rescue(world):
    for actor, home in ((player.actor, START), (crate, (1120, 300))):
        if actor.position.y > HEIGHT + 100:
            actor.position, actor.velocity = home, (0, 0)


world.before_step(shuttle)
world.after_step(rescue)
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
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_e and not player.drop():
            player.take()
    keys = pygame.key.get_pressed()
    player.move((220 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]), 0))

    world.step(elapsed=clock.tick(60) / 1000)

    coins = len(world.find_actors(tag="coin"))
    won = not coins and crate in plate.touching
    status = f"Coins to find: {coins}" if coins else "Carry the crate to the plate with E."
    position, _ = player.actor.interpolated_pose
    left = min(max(position.x - WIDTH / 2, 0), 1400 - WIDTH)
    screen.fill("#e3f0f8")
    world.draw(screen, window=((left, 0), (left + WIDTH, HEIGHT)))
    screen.blit(font.render("You win!" if won else status, True, "#333333"), (22, 20))
    pygame.display.flip()
