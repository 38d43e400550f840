"""What compare, sweep, tune and split share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, NoReturn

from linefill.cli import options
from linefill.cli.exits import BAD_INPUT, FAULT
from linefill.cli.option_groups import takes
from linefill.cli.outputs import Outputs
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.model.settings import Settings

if TYPE_CHECKING:
    from linefill.model.study import Study
    from linefill.studies.workers import Workers

MOST_JOBS = 1024

Vary = Annotated[
    list[str] | None,
    Option(
        "--vary",
        metavar="NAME=VALUES",
        help=(
            "A parameter, a define, kernel, local or device.PARAMETER: n=1Ki,4Ki, "
            "n=100..500:100 or n=1Ki..1Mi:x2. Repeats."
        ),
    ),
]
Tolerance = Annotated[
    float | None,
    Option(
        "--tolerance",
        metavar="ERROR",
        help="The relative error up to which floats are the same. By default 1e-4, or 1e-2 for half.",
    ),
]
AllowDifferentOutput = Annotated[
    bool, Option("--allow-different-output", help="Do not compare the variants' outputs.")
]
CsvFile = Annotated[str | None, Option("--csv", metavar="FILE", help="Write a row for each launch.")]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs",
        "-j",
        metavar="N",
        min=1,
        max=MOST_JOBS,
        help="Run this many analyses at once. By default, one for each core.",
    ),
]
Cluster = Annotated[
    str | None,
    Option("--cluster", metavar="ADDRESS", help="Run them on this Dask scheduler's workers."),
]


@dataclass(frozen=True)
class StudyOptions:
    overrides: dict[str, str]
    settings: Settings
    outputs: Outputs
    jobs: int | None
    cluster: str | None

    def with_findings(self, wanted: bool) -> Settings:
        """Findings take time, and only the JSON and the HTML show them."""
        shown = any(self.outputs.paths[name] for name in ("json", "html"))
        return replace(self.settings, findings=wanted and shown)

    @contextmanager
    def working(self) -> Iterator["Workers"]:
        from linefill.studies.workers import start_workers

        with progress_bar() as progress, start_workers(self.jobs, self.cluster, progress) as workers:
            yield workers

    def finish(self, result: "Study", has_fault: bool, is_empty: bool = False) -> NoReturn:
        self.outputs.write(result)
        raise SystemExit(BAD_INPUT if is_empty or not result.profiles else FAULT if has_fault else 0)


@takes(overrides=options.overrides, settings=options.settings)
def study(
    overrides: dict[str, str],
    settings: Settings,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    csv_file: CsvFile = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> StudyOptions:
    outputs = Outputs({"json": json_file, "html": html_file, "csv": csv_file})
    return StudyOptions(overrides, settings, outputs, jobs, cluster)
