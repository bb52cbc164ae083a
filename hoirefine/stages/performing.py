"""Let a trained controller play a clip, as one more attempt to repair it."""

from msgspec.structs import replace

from hoirefine.judging.choice import best, improves
from hoirefine.judging.judge import judge
from hoirefine.learning.attempts import play, pushes
from hoirefine.learning.bodies import body_of
from hoirefine.learning.control import controller
from hoirefine.learning.goals import Goals
from hoirefine.learning.weights import load_policy
from hoirefine.motion.clip import Reference
from hoirefine.motion.rollout import Rollout
from hoirefine.stages.pages import load_course
from hoirefine.stages.planning import with_attempt
from hoirefine.store.manifest import NETWORK, Entry
from hoirefine.store.workspace import Workspace
from hoirefine.tracking.limits import Limits
from hoirefine.tracking.rules import first_failure

REVISION = 2
SECONDS_PER_FRAME = 0.005


def perform(
    workspace: Workspace,
    entry: Entry,
    guide: str,
    weights: str,
    tries: int,
    limits: Limits,
    seed: int,
) -> Entry:
    """The entry with its best rollout as the only attempt, or with none if one that it has is about as good.

    The first try starts on the guide. If nothing passes, `tries` more start with a small push.
    """
    (policy, card), course = load_policy(workspace.files.path(weights)), load_course(workspace, entry, guide)
    goals, earlier = Goals([course], body_of(card)), workspace.rollouts(entry)
    control = controller(goals, policy)
    found: list[Rollout] = []
    for pushed in (0 * pushes(seed, 1), pushes(seed, tries, "repair")):
        if not len(pushed) or (found and not first_failure(best([*earlier, *found], limits), limits)):
            break
        played = play(goals, control, pushed, limits)
        for trajectory, lasted in zip(played.trajectories(0, card.role), played.lasted[0], strict=True):
            if lasted == played.lasted.max():
                found = [best([*found, judge(course.capture, course.zones, goals.body, trajectory)], limits)]
    if earlier and not improves(found[0], best(earlier, limits), limits):
        return replace(entry, attempts=())
    return with_attempt(
        workspace, entry, Reference(goals.body.name, course.guide.reference), found[0], {NETWORK: weights}, seed
    )
