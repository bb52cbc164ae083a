"""Policies as safetensors files, which hold numbers and a card and never code."""

from pathlib import Path

import msgspec
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from hoirefine.errors import ConfigError
from hoirefine.learning.networks import Policy
from hoirefine.learning.records import KEY, Card, read_card


def encode(policy: Policy, card: Card) -> bytes:
    return save(policy.state_dict(), {KEY: msgspec.json.encode(card).decode()})


def load_policy(path: Path) -> tuple[Policy, Card]:
    card = read_card(path)
    policy = Policy(card.shape)
    try:
        policy.load_state_dict(load_file(path))
    except (RuntimeError, SafetensorError) as error:
        raise ConfigError(f"The weights in {path} do not fit the network that it describes.") from error
    return policy.eval().requires_grad_(False), card
