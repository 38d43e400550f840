"""From variants to a study's rows: each has a profile, or says why it has none."""

from collections.abc import Sequence
from dataclasses import dataclass

from linefill import api
from linefill.compilation import Kernels
from linefill.launch import Request
from linefill.model.errors import CompileError, InputError
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.model.study import Trial
from linefill.studies.variations import Variant, check_count
from linefill.studies.workers import Job, Workers

SHARING_VARIANTS = 32  # in a row share their kernels, which are too large to keep them all


@dataclass(frozen=True)
class Prepared:
    variant: Variant
    launch: Launch | InputError


def label_of(request: Request) -> str:
    return request.kernel or (request.path.stem if request.path else "kernel")


def prepare(variants: Sequence[Variant], progress: Progress) -> list[Prepared]:
    """Compiles each variant, so that a mistake shows before any simulation starts."""
    check_count(len(variants))
    prepared, kernels = [], None
    for done, variant in enumerate(variants):
        progress("Compiling", done / len(variants))
        if kernels is None or kernels.device != variant.device or not done % SHARING_VARIANTS:
            kernels = Kernels(variant.device)
        try:
            _, launch = api.compile_launch(variant.request, variant.device, kernels=kernels)
            prepared.append(Prepared(variant, launch))
        except InputError as error:
            prepared.append(Prepared(variant, error))
    return prepared


def require_one(outcomes: Sequence[object]) -> None:
    """Raises if all are errors: that no launch can run is bad input, and not a result."""
    errors = [one for one in outcomes if isinstance(one, InputError)]
    if errors and len(errors) == len(outcomes):
        raise errors[0]


def run_trials(prepared: Sequence[Prepared], settings: Settings, workers: Workers, task: str) -> list[Trial]:
    jobs = [
        Job(one.launch, one.variant.device, settings) for one in prepared if isinstance(one.launch, Launch)
    ]
    results = iter(workers.analyze(jobs, task))
    return [
        trial_of(one.variant, next(results) if isinstance(one.launch, Launch) else one.launch)
        for one in prepared
    ]


def trial_of(variant: Variant, result: Profile | InputError) -> Trial:
    return Trial(
        label=variant.label,
        device=variant.device.id,
        values=variant.values,
        profile=result if isinstance(result, Profile) else None,
        refusal=refusal_of(result) if isinstance(result, InputError) else None,
    )


def refusal_of(error: InputError) -> str:
    """The error in one line. Clang's message goes on to quote the source."""
    lines = str(error).splitlines()
    if isinstance(error, CompileError):
        lines = [
            next((line for line in lines if "error" in line), lines[0]),
            *(error.remedy or "").splitlines()[:1],
        ]
    return " ".join(line if line.endswith((".", "?")) else f"{line}." for line in lines)
