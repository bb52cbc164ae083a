"""Share the time and the cores out among teachers, in rounds, so that those who finish early free theirs."""

import math
from functools import partial

from hoirefine.stages.batch import Batch
from hoirefine.stages.ledger import Ledger
from hoirefine.stages.training import Site, Trained, has_checkpoint, latest
from hoirefine.stages.tutoring import Tutor
from hoirefine.stages.wording import count, duration
from hoirefine.store.manifest import Fault

ROUNDS, SHORTEST_ROUND, WORTH_A_ROUND = 4, 300, 20  # seconds
SAMPLES_PER_FRAME, SAMPLES_PER_SECOND = 2000, (1200, 100_000)  # first guesses: on one core, and on a GPU


def _finished(tutor: Tutor, state: Trained | Fault | None, patient: bool) -> bool:
    if not isinstance(state, Trained):
        return state is not None
    return state.progress.finished(tutor.config.samples, patient=patient)


def _need(tutor: Tutor, state: Trained | Fault | None) -> float:
    failing = 1 - state.progress.best.success if isinstance(state, Trained) else 0.5
    return math.sqrt(failing + 0.05) * sum(entry.frames for entry in tutor.entries)


def expected(batch: Batch, site: Site, frames: int, teachers: int, samples: int, budget: float) -> str:
    if budget < math.inf:
        return f"at most {duration(budget)}"
    speed = SAMPLES_PER_SECOND[site.gpus] * (min(teachers, batch.slots(1, 1)) if site.gpus else batch.cores)
    return f"about {duration((samples * teachers or SAMPLES_PER_FRAME * frames) / speed)}, which --minutes would bound"


def train_all(batch: Batch, tutors: list[Tutor], site: Site, budget: float) -> dict[str, Trained | Fault]:
    """`budget` is the wall clock in seconds, with that of earlier runs of the same teachers."""
    states: dict[str, Trained | Fault] = {t.name: state for t in tutors if (state := latest(batch.workspace, t.key))}
    anew = not states and not any(has_checkpoint(batch.workspace, tutor.key) for tutor in tutors)
    ledger = Ledger(batch.workspace.index, [tutor.key for tutor in tutors], budget, anew=anew)
    patient = budget < math.inf
    while busy := [tutor for tutor in tutors if not _finished(tutor, states.get(tutor.name), patient)]:
        left = ledger.left
        if left < WORTH_A_ROUND and not (busy := [tutor for tutor in busy if tutor.name not in states]):
            break
        slots = min(batch.slots(1, site.gpus), len(busy))
        threads = 1 if batch.cluster else batch.cores // slots
        span = max(budget / ROUNDS, SHORTEST_ROUND) if patient else math.inf
        span = left if left < 1.3 * span else span
        needs = {tutor.name: _need(tutor, states.get(tutor.name)) for tutor in busy}
        shares = {name: min(slots * need / sum(needs.values()), 1) for name, need in needs.items()}
        work = {
            tutor.name: partial(tutor.train, site, threads, shares[tutor.name] * span, ledger, patient)
            for tutor in sorted(busy, key=lambda tutor: -needs[tutor.name])
        }
        seconds = {name: share * max(span, 1) if patient else needs[name] for name, share in shares.items()}
        try:
            states |= batch.map("Training", work, seconds, isolated=True, cpus=threads, gpus=site.gpus)
        finally:
            ledger.note()
        passed = sum(isinstance(state, Trained) and state.progress.passed for state in states.values())
        batch.reporter.say(f"After {duration(ledger.spent)}: {passed} of {count(len(tutors), 'teacher')} pass.")
    for tutor in tutors:
        if isinstance(fault := states[tutor.name], Fault) and (earlier := latest(batch.workspace, tutor.key)):
            batch.reporter.say(f"The teacher {tutor.name} keeps its earlier weights: {fault.message}")
            states[tutor.name] = earlier
    return states
