"""The body that a network drives."""

from hoirefine.errors import ConfigError
from hoirefine.learning.records import Card, Hands
from hoirefine.motion.body import Body, human_with, parse_body


def with_hands(body: Body, hands: Hands) -> Body:
    if body.is_robot and hands == "full":
        raise ConfigError(f"Only the human has full hands: {body.name}'s joints are its map's. Add --hands reduced.")
    return body if body.is_robot else human_with(hands)


def body_of(card: Card) -> Body:
    return parse_body(**vars(card.robot)) if card.robot else human_with(card.hands)


def require_body(card: Card, body: Body) -> None:
    """Other gains or masses make another body, even where the weights would fit."""
    if card.robot == (body.text if body.is_robot else None):
        return
    other = f"another {body.name}, whose MJCF or map differs" if card.body == body.name else f"the body {body.name}"
    raise ConfigError(
        f"This {card.role} drives the body {card.body}, and the clips are for {other}. "
        f"Refine them with the {card.role}'s --body and --body-file, or use a {card.role} of theirs."
    )
