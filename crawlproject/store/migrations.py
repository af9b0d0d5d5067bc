"""Makes a new crawl database, or brings one of an earlier format up to `schema.sql`, in one transaction."""

import json
import sqlite3
from contextlib import closing
from importlib.resources import files

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"crwl")


def upgrade(connection: sqlite3.Connection, version: int) -> None:
    """`version` is 0 for an empty database."""
    if version == FORMAT:
        return
    schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    if version == 0:
        connection.executescript(f"BEGIN; {schema}")
    else:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute("ALTER TABLE files RENAME COLUMN link_mark TO link_digest")
        _align_with(connection, schema)
        connection.execute("UPDATE urls SET gone = 1 WHERE status IN (404, 410)")
        _describe_format_1_run(connection)
    connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version={FORMAT}")
    connection.execute("COMMIT")


def _align_with(connection: sqlite3.Connection, schema: str) -> None:
    """Add the schema's new tables, columns and indexes, drop the tables it lacks, and renew the views.

    A column that is no longer used stays, since SQLite before 3.35 cannot drop one.
    """
    listing = "SELECT name, type, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'"
    present = {name: kind for name, kind, _ in connection.execute(listing)}
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(schema)
        wanted = model.execute(listing).fetchall()
        for name in {"likenesses", "traps"} & present.keys():  # counts of a rule that no longer applies
            connection.execute(f"DROP TABLE {name}")
            del present[name]
        for name, kind, sql in wanted:
            if name not in present:
                connection.execute(sql)
            elif kind == "view":
                connection.execute(f"DROP VIEW {name}")
                connection.execute(sql)
            elif kind == "table":
                _add_columns(connection, model, name)


def _add_columns(connection: sqlite3.Connection, model: sqlite3.Connection, table: str) -> None:
    present = {row[1] for row in connection.execute(f"PRAGMA table_info({table})")}
    for _, name, kind, required, default, _ in model.execute(f"PRAGMA table_info({table})").fetchall():
        if name not in present:
            constraint = ("NOT NULL " if required else "") + (f"DEFAULT {default}" if default else "")
            connection.execute(f"ALTER TABLE {table} ADD COLUMN {name} {kind} {constraint}")


def _describe_format_1_run(connection: sqlite3.Connection) -> None:
    """Format 1 knew its last run by two hashes. Most of what went into them stands in `options` too."""
    meta = {name: json.loads(value) for name, value in connection.execute("SELECT * FROM meta")}
    if "options" not in meta:
        return
    options = meta["options"]
    selection = {name: options[name] for name in ("scope", "assets", "allow", "deny", "depth_limit")}
    selection |= {name: options[name] for name in ("sitemap", "check_external")} | {"start": meta["start"]}
    parsing = {"strip": options["query"]["strip"], "mirror": "output" in meta}
    described = {
        "selection": selection,
        "parsing": parsing,
        "partly_known": True,
        # The default of `assets` has changed, and a crawl must end as it began.
        "begun_with": {} if meta["finished"] else {"assets": options["assets"]},
    }
    connection.execute("DELETE FROM meta WHERE name IN ('gate', 'reading')")
    connection.executemany(
        "INSERT OR REPLACE INTO meta VALUES (?, ?)",
        [(name, json.dumps(it)) for name, it in described.items()],
    )
    connection.execute(
        "INSERT INTO runs (kind, began, ended) VALUES ('first', ?, ?)",
        (meta["began"], meta.get("ended") if meta["finished"] else None),
    )
