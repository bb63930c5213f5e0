from streamproc.cli.main import cli


def test_every_listed_command_loads_under_its_own_name():
    assert [command.name for command in cli.commands.values()] == list(cli.commands)
