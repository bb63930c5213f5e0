"""Help that lists a command's many options under headings, the everyday ones first."""

from collections.abc import Mapping

import click


def in_sections(sections: Mapping[str, str], rest: str) -> type[click.Command]:
    """Each heading comes with its options' long names. The others go under `rest`."""

    class Sectioned(click.Command):
        def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
            records = {
                max(option.opts, key=len): record
                for option in self.get_params(ctx)
                if (record := option.get_help_record(ctx))
            }
            listed = {
                title: [records.pop(name) for name in names.split() if name in records]
                for title, names in sections.items()
            }
            for title, own in {**listed, rest: [*records.values()]}.items():
                with formatter.section(title):
                    formatter.write_dl(own)

    return Sectioned
