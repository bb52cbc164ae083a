"""The settings of learning. Reading them does not import torch."""

from dataclasses import dataclass, replace
from typing import Literal

from hoirefine.errors import ConfigError
from hoirefine.tracking.limits import refuse_negative

Preset = Literal["default", "paper"]
WIDEST = 8192
TRUE, FACTORS, DELAYS = (1.0, 1.0), (0.1, 10), (0, 0.2)


def _require(settings: object, names: str, low: float, high: float = float("inf")) -> None:
    for name in names.split():
        if not low <= (value := getattr(settings, name)) <= high:
            allowed = f"{low:g} or more" if high == float("inf") else f"from {low:g} to {high:g}"
            raise ConfigError(f"{name} must be {allowed}, got {value}.")


def _require_widths(widths: tuple[int, ...]) -> None:
    if not widths or not all(1 <= width <= WIDEST for width in widths):
        raise ConfigError(f"widths must be one or more numbers from 1 to {WIDEST}, got {list(widths)}.")


@dataclass(frozen=True)
class RewardWeights:
    """Each is one over the cost that takes the reward down to 1/e."""

    position: float = 4.0
    rotation: float = 1.0
    interaction: float = 3.0
    object_position: float = 3.0
    object_rotation: float = 1.0
    promoted: float = 0.7
    penalized: float = 0.05
    hand: float = 0.2
    energy: float = 0.005
    contact_energy: float = 0.00005

    def __post_init__(self) -> None:
        refuse_negative(self)


@dataclass(frozen=True)
class EpisodeConfig:
    """`from_start` is the share of episodes that begin at frame 0, and `before_failures` of those aimed at failures.

    `push` is the noise on the root's horizontal velocity at a start, in m/s.
    """

    psi: bool = True
    iet: bool = True
    frames: int = 64
    from_start: float = 0.05
    before_failures: float = 0.6
    push: float = 0.05

    def __post_init__(self) -> None:
        _require(self, "frames", 1)
        _require(self, "from_start before_failures push", 0, 1)


@dataclass(frozen=True)
class PpoConfig:
    """`envs` and `minibatch` are 0 for what suits the device. `noise` is in radians, and three times that on fingers.

    `noise_memory` is its correlation from frame to frame: a servo barely answers noise that has none.
    The learning rate is steered to keep each update near `kl`, unless that is 0.
    """

    envs: int = 0
    horizon: int = 32
    minibatch: int = 0
    passes: int = 3
    learning_rate: float = 1e-4
    kl: float = 0.1
    discount: float = 0.95
    gae_lambda: float = 0.9
    clip: float = 0.2
    noise: float = 0.03
    noise_memory: float = 0.8

    def __post_init__(self) -> None:
        _require(self, "envs minibatch kl", 0)
        _require(self, "horizon passes", 1)
        _require(self, "gae_lambda discount noise_memory", 0, 0.999)
        _require(self, "learning_rate clip noise", 1e-9, 1)


@dataclass(frozen=True)
class Randomisation:
    """The least and the most that an environment draws: factors on the true scene's, and `delay` in seconds."""

    link_mass: tuple[float, float] = TRUE
    object_mass: tuple[float, float] = TRUE
    friction: tuple[float, float] = TRUE
    gains: tuple[float, float] = TRUE
    delay: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        for name, (least, most) in vars(self).items():
            low, high = DELAYS if name == "delay" else FACTORS
            if not low <= least <= most <= high:
                kind = "seconds" if name == "delay" else "factors"
                raise ConfigError(f"{name} must be [least, most], {kind} from {low} to {high}, got [{least}, {most}].")

    def __bool__(self) -> bool:
        return bool(self.physical or self.delay[1])

    @property
    def physical(self) -> list[str]:
        """The settings that change the scene itself."""
        return [name for name, bounds in vars(self).items() if name != "delay" and tuple(bounds) != TRUE]


TRUE_SCENE = Randomisation()


@dataclass(frozen=True)
class TeacherConfig:
    """`plan` follows the planner's result, and `feedback` adds linear feedback about it.

    `samples`, unless 0, is how many each teacher gets, however well it does.
    """

    hands: Literal["reduced", "full"] = "reduced"
    plan: bool = True
    feedback: bool = True
    widths: tuple[int, ...] = (256, 256)
    samples: int = 0
    episodes: EpisodeConfig = EpisodeConfig()
    ppo: PpoConfig = PpoConfig()
    reward: RewardWeights = RewardWeights()
    randomise: Randomisation = TRUE_SCENE

    def __post_init__(self) -> None:
        _require(self, "samples", 0)
        _require_widths(self.widths)
        if self.hands not in ("reduced", "full"):
            raise ConfigError(f"hands must be reduced or full, got {self.hands!r}.")


@dataclass(frozen=True)
class StudentConfig:
    """`cloning` and `dagger` are shares of the budget, and PPO has the rest. `samples` is 0 for no limit.

    `refined` is the share of episodes whose goals are the refined clip; the others follow the prepared capture.
    Without `teachers`, it is PPO throughout. `widths` are those of the MLP student and of the critic.
    """

    network: Literal["transformer", "mlp"] = "transformer"
    widths: tuple[int, ...] = (512, 256)
    teachers: bool = True
    refined: float = 0.9
    cloning: float = 0.1
    dagger: float = 0.8
    samples: int = 0
    episodes: EpisodeConfig = EpisodeConfig(before_failures=0.4)
    ppo: PpoConfig = PpoConfig(horizon=16, passes=2, learning_rate=1e-5, kl=0.05, noise=0.006)
    reward: RewardWeights = RewardWeights()
    randomise: Randomisation = TRUE_SCENE

    def __post_init__(self) -> None:
        _require(self, "samples", 0)
        if self.network not in ("transformer", "mlp"):
            raise ConfigError(f"network must be transformer or mlp, got {self.network!r}.")
        _require(self, "refined cloning dagger", 0, 1)
        _require_widths(self.widths)
        if self.cloning + self.dagger > 1:
            raise ConfigError(f"cloning and dagger add up to {self.cloning + self.dagger:g}, which is more than 1.")


_PAPER_PPO = PpoConfig(4096, 32, 16384, 6, 2e-5, 0.0, 0.99, 0.95, 0.2, 0.17, 0.0)
_PAPER_EPISODES = EpisodeConfig(frames=300, from_start=0.1, before_failures=0.0, push=0.0)
PRESETS = {
    "default": {"teachers": TeacherConfig(), "student": StudentConfig()},
    "paper": {
        "teachers": TeacherConfig("full", False, False, (1024, 1024, 512), episodes=_PAPER_EPISODES, ppo=_PAPER_PPO),
        "student": StudentConfig(
            widths=(1024, 1024, 512),
            refined=1.0,
            cloning=0.05,
            dagger=0.5,
            episodes=replace(_PAPER_EPISODES, psi=False, from_start=0.5),
            ppo=replace(_PAPER_PPO, horizon=16, minibatch=8192),
        ),
    },
}
