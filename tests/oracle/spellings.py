"""One rule on large pools, as it is written in each language."""

import dicesql
from oracle.agreement import as_source


def mechanic(result, **pools):
    rolls = "\n".join(f'{name} = {{ troll = "{pool}" }}' for name, pool in pools.items())
    return f'[rolls]\n{rolls}\n[results]\nr = "{result}"', "mechanic"


def run_within(work, text, language="troll"):
    """A `work` limit below the default shows that the pools are not listed."""
    with as_source(text, language) as (source, options):
        return dicesql.run(source, limits=dicesql.Limits(work=work), **options)
