"""`babe-sim clusters`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Context, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, say
from babe_sim.cli.scenario import given_settings
from babe_sim.errors import InputError, suggest

if TYPE_CHECKING:
    from babe_sim.mining.clusters.clustering import Clustering
    from babe_sim.scenario.scenario import Scenario

Of = Literal["days", "series", "sequences", "rows"]
_Outcome = tuple["Clustering", str, str, dict[str, Any]]
"""What was found, the noun for its cases, a title, and what `run.json` records."""


def clusters(
    context: Context,
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A scenario or sales file. For rows or --sequence, any table.")
    ],
    out: options.Out = None,
    of: Annotated[Of | None, Option(help="What to group. By default, days.")] = None,
    count: Annotated[
        int | None, Option("--clusters", metavar="K", help="How many. By default, what the data supports.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Seeds the search and a synthetic market.")
    ] = None,
    columns: Annotated[str | None, Option(metavar="A,B", help="rows: use just these columns.")] = None,
    sequence: Annotated[str | None, Option(metavar="COLUMN", help="sequences: whose each row is.")] = None,
    item: Annotated[str | None, Option(metavar="COLUMN", help="sequences: what each row holds.")] = None,
    order: Annotated[
        str | None, Option(metavar="COLUMN", help="sequences: what to sort by. By default, the rows' order.")
    ] = None,
) -> None:
    """Find the kinds of day, series, sequence or row, and say what sets each apart."""
    from babe_sim.report.pages.clusters import clusters_page, findings
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.folder import Content, write_folder
    from babe_sim.storage.record import recorded_frequency

    roles = {"sequence": sequence, "item": item, "order": order}
    named = {role: name for role, name in roles.items() if name}
    of = of or ("sequences" if named else "rows" if columns else "days")
    if named and not (of == "sequences" and sequence and item):
        raise InputError("To cluster a table's sequences, give --of sequences with --sequence and --item.")
    if columns and of != "rows":
        raise InputError("--columns goes with --of rows. For days, choose columns with --drivers.")
    data = given_settings(context)["data"]
    scenario = None if named or of == "rows" else Scenario.load(source, seed=seed, data=data)
    tables = ["clusters.csv", "members.csv"]
    with output_folder(out, f"{Path(source).stem}-clusters", tables, scenario or Path(source)) as folder:
        if scenario is None:
            found, noun, title, record = _of_table(Path(source), named, columns, count, seed or 0, data)
        else:
            found, noun, title, record = _of_sales(scenario, of, count)

        notes = tuple(record["notes"])
        files: dict[str, Content] = {
            "clusters.csv": found.clusters,
            "members.csv": found.members.reset_index(allow_duplicates=True),
            "report.html": clusters_page(
                found, noun, title, record["synthetic"], notes, recorded_frequency(record)
            ),
        }
        write_folder(
            folder,
            files,
            {"command": "clusters", "of": of, "clusters": count, "score": found.score, **record},
        )
    kinds = [
        f"Kind {row.cluster} ({row.share:.0%}): {row.description}" for row in found.clusters.itertuples()
    ]
    say(f"{title}.", *notes, *found.notes, "", *findings(found, noun), *(kinds if len(kinds) > 1 else ()))
    say("", f"Report: {folder / 'report.html'}")


def _of_sales(scenario: "Scenario", of: Of, count: int | None) -> _Outcome:
    from babe_sim.mining.clusters import rows
    from babe_sim.mining.clusters.sequences import sequence_clusters
    from babe_sim.mining.days import day_profiles, level_sequences, series_profiles, trailing_days
    from babe_sim.storage.folder import scenario_record

    length, seed = len(scenario.history.dates), scenario.settings.seed
    days, frequency = trailing_days(scenario.history, length, length), scenario.history.frequency
    if of == "sequences":
        found = sequence_clusters(level_sequences(days), count, sequence="series", item="level", seed=seed)
    else:
        profiles = day_profiles(days) if of == "days" else series_profiles(days, frequency)
        found = rows.clusters(profiles, count, seed=seed)
    return (
        found,
        f"{frequency.unit}s" if of == "days" else "series",
        scenario.title,
        scenario_record(scenario),
    )


def _of_table(
    path: Path, roles: dict[str, str], columns: str | None, count: int | None, seed: int, data: dict[str, Any]
) -> _Outcome:
    from babe_sim.data.read.frames import read_frame, sortable
    from babe_sim.data.tables.sources import file_hash, open_table
    from babe_sim.data.tables.table import column_name
    from babe_sim.mining.clusters import rows
    from babe_sim.mining.clusters.sequences import sequence_clusters

    table = open_table(path, data.get("sheet"), data.get("encoding"))
    frame = read_frame(table, data.get("decimal"))

    def column(name: str) -> str:
        if column_name(name) not in frame:
            raise InputError(f"{path}: there is no column {name!r}. {suggest(name, frame.columns)}")
        return column_name(name)

    if roles:
        roles = {role: column(name) for role, name in roles.items()}
        if order := roles.get("order"):
            frame[order] = sortable(frame[order], data.get("date_order"))
        found = sequence_clusters(frame, count, seed=seed, **roles)
    else:
        chosen = [column(name) for name in columns.split(",")] if columns else None
        found = rows.clusters(frame.rename_axis("row"), count, columns=chosen, seed=seed)
    record = {
        "file": str(path),
        "sheet": data.get("sheet"),
        **roles,
        "columns": columns,
        "seed": seed,
        "input_hash": file_hash(path),
    }
    noun = f"{roles['sequence']} sequences" if roles else "rows"
    return found, noun, path.name, record | {"synthetic": False, "notes": list(table.notes)}
