"""The `turnsight` command. Each subcommand is the `command` of the module that bears its name."""
