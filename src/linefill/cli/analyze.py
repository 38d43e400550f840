"""`linefill analyze`"""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from linefill.cli import options
from linefill.cli.exits import FAULT, GATE_TRIPPED
from linefill.cli.outputs import STANDARD_OUTPUT, Outputs
from linefill.cli.progress import progress_bar
from linefill.model.errors import InputError
from linefill.model.progress import Progress

if TYPE_CHECKING:
    from linefill.launch import Request
    from linefill.model.device import Device
    from linefill.model.profile import Profile
    from linefill.model.study import Ranking
    from linefill.report import Gate

CachegrindFile = Annotated[
    str | None, typer.Option("--cachegrind", metavar="FILE", help="Write a profile that KCachegrind opens.")
]
Editor = Annotated[
    bool, typer.Option("--editor", help="Print only file:line:column: messages, as a compiler does.")
]
FailIf = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-if",
        metavar="CONDITION",
        help="Exit with 3 if it holds, as in 'dram_read_bytes > 2e6'. Repeats.",
    ),
]


@options.takes_launch
def analyze(
    request: "Request",
    device: options.DeviceName = None,
    device_set: options.DeviceSet = None,
    exact: options.Exact = False,
    warm: options.Warm = False,
    no_findings: options.NoFindings = False,
    runaway_limit: options.RunawayLimit = None,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    cachegrind_file: CachegrindFile = None,
    editor: Editor = False,
    fail_if: FailIf = None,
) -> None:
    """Show where a launch's bytes and time go, and what to change.

    Given the folder of a capture, rank all its launches by time.
    """
    from linefill import api
    from linefill.launch import is_folder_of_launches

    editor_file = STANDARD_OUTPUT if editor else None
    outputs = Outputs(
        {"json": json_file, "html": html_file, "cachegrind": cachegrind_file, "editor": editor_file}
    )
    gates = _gates(fail_if or [], no_findings)
    overrides = options.assignments(device_set, "--device-set")
    limit = options.instruction_limit(runaway_limit)

    def analyze_one(one: "Request", gpu: "Device", progress: Progress) -> "Profile":
        return api.analyze_request(one, gpu, exact, warm, not no_findings, limit, progress)

    if is_folder_of_launches(request.path):
        if cachegrind_file or editor:
            raise InputError(
                "--cachegrind and --editor show one launch", "Name one of the folder's launch files."
            )
        ranking = _rank(request, lambda one: api.choose_device(one, device, overrides), analyze_one)
        outputs.write(ranking)
        profiles = ranking.profiles
    else:
        with progress_bar() as progress:
            profiles = (analyze_one(request, api.choose_device(request, device, overrides), progress),)
        outputs.write(profiles[0])
    tripped = [sentence for profile in profiles for gate in gates if (sentence := gate.tripped(profile))]
    for sentence in tripped:
        print(sentence, file=sys.stderr)
    raise typer.Exit(FAULT if any(profile.faults for profile in profiles) else GATE_TRIPPED if tripped else 0)


def _gates(conditions: list[str], no_findings: bool) -> list["Gate"]:
    from linefill import report

    gates = [report.parse_gate(condition) for condition in conditions]
    if no_findings and any(gate.needs_findings for gate in gates):
        raise InputError(
            "--fail-if asks about findings, which --no-findings turns off", "Drop one of the two."
        )
    return gates


def _rank(
    folder: "Request",
    device_for: Callable[["Request"], "Device"],
    analyze_one: Callable[["Request", "Device", Progress], "Profile"],
) -> "Ranking":
    """A launch that cannot be analysed is a row that says why."""
    from linefill.launch import launches_in
    from linefill.model.study import Ranking, Trial

    assert folder.path is not None
    counts = launches_in(folder.path)
    trials = []
    with progress_bar() as progress:
        for done, (path, count) in enumerate(counts.items()):
            request = replace(folder, path=path, command=("linefill", "analyze", str(path)))
            device = device_for(request)
            profile, refusal = None, None
            try:
                profile = analyze_one(request, device, _part_of(progress, path.name, done, len(counts)))
            except InputError as error:
                refusal = str(error)
            trials.append(
                Trial(label=path.name, device=device.id, profile=profile, refusal=refusal, launches=count)
            )
    if not any(trial.profile for trial in trials):
        raise InputError(f"no launch in {folder.path} can be analysed. The first:", trials[0].refusal)
    trials.sort(key=lambda trial: -trial.launches * trial.profile.time_ns if trial.profile else 0)
    return Ranking(trials=tuple(trials))


def _part_of(progress: Progress, name: str, done: int, total: int) -> Progress:
    return lambda task, _: progress(f"{name}: {task}", done / total)
