"""`eccsoc cache`."""

from collections import Counter

import click

from ..options.common import json_option
from ..terminal.output import print_json, print_table


@click.command()
@click.option("--clear", is_flag=True, help="Remove every build that is not in progress.")
@json_option
def cache(clear: bool, as_json: bool) -> None:
    """Show the size of the build cache, or empty it.

    Set ECCSOC_CACHE to use another cache directory.

    \b
    Example:
      eccsoc cache --clear
    """
    from ...soc.support.cache import get_cache_directory
    from ...soc.support.cache_contents import list_entries, measure_size, remove_entry

    if clear:
        for entry in list_entries():
            remove_entry(entry)
    sizes: Counter[str] = Counter()
    for entry in list_entries():
        sizes[entry.parent.name] += measure_size(entry)
    if as_json:
        print_json({"folder": str(get_cache_directory()), "bytes": sizes.total(), "kinds": sizes})
        return
    click.echo(f"{get_cache_directory()} holds {sizes.total() / 1e6:,.1f} MB")
    if sizes:
        print_table(
            ["Kind", "MB"], [(kind, byte_count / 1e6) for kind, byte_count in sizes.most_common()], indent=2
        )
