"""Breakout, in pixels. The arrow keys move the paddle, and space serves."""

import pygame

import physplug as pp

WIDTH, HEIGHT = 800, 600
BALL_SPEED, PADDLE_SPEED = 480, 720
COLORS = ["#ee7c5b", "#f2b84b", "#4db6a0", "#5b93e0"]

world = pp.system().create_world(gravity=(0, 0), units_per_meter=50, restitution_threshold=0)
world.create_static_actor(pp.Chain([(0, 2 * HEIGHT), (0, 0), (WIDTH, 0), (WIDTH, 2 * HEIGHT)]))
paddle = world.create_movable_actor(
    pp.Box(size=(120, 16), radius=6), position=(WIDTH / 2, 560), style=pp.Style(fill="white")
)
ball = world.create_dynamic_actor(
    pp.Circle(radius=9), restitution=1, friction=0, style=pp.Style(fill="white", stroke="white")
)
for row, color in enumerate(COLORS):
    for column in range(10):
        world.create_static_actor(
            pp.Box(size=(70, 24)),
            position=(58 + 76 * column, 90 + 30 * row),
            tags="brick",
            style=pp.Style(fill=color),
        )

lives, served = 3, False


def aim(contact):
    """The further from the paddle's middle, the flatter the bounce."""
    slant = (ball.position.x - paddle.position.x) / 60
    ball.velocity = pp.Vec2(0, -BALL_SPEED).rotated(slant)


def keep_moving(world):
    """The ball keeps its speed, and never goes level."""
    if served:
        x, y = ball.velocity.normalized()
        y = min(y, -0.25) if y < 0 else max(y, 0.25)
        ball.velocity = pp.Vec2(x, y).normalized() * BALL_SPEED
    else:
        ball.position, ball.velocity = paddle.position - (0, 20), paddle.velocity


ball.on(pp.ContactBegin, lambda contact: contact.second.destroy(), "brick")
ball.on(pp.ContactBegin, aim, paddle)
world.before_step(keep_moving)

pygame.init()
screen = pygame.display.set_mode((WIDTH, HEIGHT))
pygame.display.set_caption(f"Breakout on {world.backend}")
font, clock = pygame.font.Font(size=30), pygame.time.Clock()

while not any(event.type == pygame.QUIT for event in pygame.event.get()):
    keys = pygame.key.get_pressed()
    right = keys[pygame.K_RIGHT] and paddle.position.x < WIDTH - 66
    left = keys[pygame.K_LEFT] and paddle.position.x > 66
    paddle.velocity = ((right - left) * PADDLE_SPEED, 0)
    if keys[pygame.K_SPACE] and not served:
        served, ball.velocity = True, (150, -BALL_SPEED)

    elapsed = clock.tick(60) / 1000
    bricks = len(world.find_actors(tag="brick"))
    if lives and bricks:
        world.step(elapsed=elapsed)
    if served and ball.position.y > HEIGHT + 20:
        lives, served = lives - 1, False

    status = f"{bricks} bricks, {lives} lives" + ("" if served else ". Space serves.")
    status = "You win!" if not bricks else "Game over" if not lives else status
    world.draw(screen, clear=True, dark=True)
    screen.blit(font.render(status, True, "white"), (22, 24))
    pygame.display.flip()
