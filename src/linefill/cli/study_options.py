"""What compare, sweep, tune and split share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from linefill.cli import options
from linefill.cli.exits import BAD_INPUT, FAULT
from linefill.cli.option_groups import takes
from linefill.cli.outputs import Outputs
from linefill.cli.progress import progress_bar
from linefill.model.settings import Settings

if TYPE_CHECKING:
    from linefill.model.study import Study
    from linefill.studies.workers import Workers

MOST_JOBS = 1024

Vary = Annotated[
    list[str] | None,
    typer.Option(
        "--vary",
        metavar="NAME=VALUES",
        help=(
            "A parameter, a define, kernel, local or device.PARAMETER: n=1Ki,4Ki, "
            "n=100..500:100 or n=1Ki..1Mi:x2. Repeats."
        ),
        show_default=False,
    ),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        "--tolerance",
        metavar="ERROR",
        help="The relative error up to which floats are the same. By default 1e-4, or 1e-2 for half.",
        show_default=False,
    ),
]
AllowDifferentOutput = Annotated[
    bool, typer.Option("--allow-different-output", help="Do not compare the variants' outputs.")
]
CsvFile = Annotated[
    str | None, typer.Option("--csv", metavar="FILE", help="Write a row for each launch.", show_default=False)
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        min=1,
        max=MOST_JOBS,
        show_default=False,
        help="Run this many analyses at once. By default, one for each core.",
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="ADDRESS", help="Run them on this Dask scheduler's workers.", show_default=False
    ),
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
        raise typer.Exit(BAD_INPUT if is_empty or not result.profiles else FAULT if has_fault else 0)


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
