"""One SQL expression evaluated twice: in a mechanic, and by plain DuckDB over a table of every roll."""

from collections import Counter
from fractions import Fraction
from itertools import product

import duckdb

import dicesql


def pools(count, faces):
    return Counter(tuple(sorted(dice)) for dice in product(faces, repeat=count))


class Table:
    """`rolls` gives each name its line of TOML and the ways of its values. A tuple is a Troll pool."""

    def __init__(self, folder, rolls):
        self.file = folder / "plain.toml"
        self.head = "[rolls]\n" + "".join(f"{name} = {line}\n" for name, (line, _) in rolls.items())
        self.connection = duckdb.connect(config={"threads": 1})
        types = [
            f"{name} BIGINT[]" if isinstance(next(iter(ways)), tuple) else f"{name} BIGINT"
            for name, (_, ways) in rolls.items()
        ]
        self.connection.execute(f"CREATE TABLE rolls ({', '.join(types)})")
        rows = product(*[Counter(ways).elements() for _, ways in rolls.values()])
        values = [", ".join(str(list(v) if isinstance(v, tuple) else v) for v in row) for row in rows]
        self.connection.execute(f"INSERT INTO rolls VALUES ({'), ('.join(values)})")

    def type_of(self, sql):
        return self.connection.execute(f"DESCRIBE SELECT {sql} FROM rolls").fetchall()[0][1]

    def in_duckdb(self, *expressions):
        rows = self.connection.execute(f"SELECT {', '.join(expressions)} FROM rolls").fetchall()
        return {row if row[1:] else row[0]: Fraction(ways, len(rows)) for row, ways in Counter(rows).items()}

    def write(self, *expressions):
        results = "".join(f"r{index} = '''{sql} '''\n" for index, sql in enumerate(expressions))
        self.file.write_text(f"{self.head}[results]\n{results}", encoding="utf-8")
        return self.file

    def in_mechanic(self, *expressions, **options):
        found = dicesql.run(self.write(*expressions), **options)
        return {outcome: Fraction(ways, found.total) for outcome, ways in found.ways.items()}

    def shown(self, sql):
        """The value as a text, which any result may be. A float or a fraction is shown to three places."""
        type_ = self.type_of(sql)
        if type_ in ("FLOAT", "DOUBLE") or (type_.startswith("DECIMAL") and type_.endswith(")")):
            sql = f"CAST(floor(({sql})::DOUBLE * 1000 + 0.4321) AS BIGINT)"
        return f"coalesce(CAST(({sql}) AS VARCHAR), 'NULL')"
