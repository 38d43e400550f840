"""What a study's page needs."""

from collections.abc import Sequence
from typing import Any

from linefill.model.profile import Profile
from linefill.model.sequence import SequenceComparison
from linefill.model.study import Split, Study, Sweep
from linefill.report.html import bars
from linefill.report.html.addresses import addresses
from linefill.report.html.drawing import Chart
from linefill.report.html.listing import brief_listings
from linefill.report.html.sweep_charts import sweep_charts
from linefill.report.sequence import comparison
from linefill.report.study.overview import Overview, overview


def study_values(study: Study) -> dict[str, Any]:
    charts = list(sweep_charts(study)) if isinstance(study, Sweep) else []
    profiles = [trial.profile for trial in study.trials]
    return _values(overview(study), [] if charts else bars.study_bars(study), profiles, charts)


def split_values(split: Split) -> dict[str, Any]:
    return _values(overview(split), bars.split_bars(split), [part.profile for part in split.parts])


def sequences_values(sequences: SequenceComparison) -> dict[str, Any]:
    shown = comparison.overview(sequences)
    return _values(shown, bars.sequence_bars(sequences, shown.table), [None] * len(shown.table.rows))


def _values(
    shown: Overview,
    groups: list[bars.Group],
    profiles: Sequence[Profile | None],
    charts: Sequence[Chart] = (),
) -> dict[str, Any]:
    names = addresses(" ".join(row.names) for row in shown.table.rows)
    rows = list(zip(shown.table.rows, names, profiles, brief_listings(profiles), strict=True))
    return {**shown._asdict(), "groups": groups, "charts": charts, "rows": rows}
