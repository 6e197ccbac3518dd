"""The doit tasks: parse -> group -> index -> emit:<Key> -> generate -> compile:<Key> -> compile.

doit alone can call a wrong output up to date: it hashes a dependency after the action, trusts an unchanged mtime, and
only checks that targets exist. So each task also asks the output folder's own state, and doit may run a task
needlessly, but never skips one wrongly. `file_dep` and `targets` are declared so that the user's tasks chain with ours.

    namespace.py   what `doit_tasks` returns
    dodo.py        what the user's dodo.py holds besides us
    config.py      DOIT_CONFIG, which gives way to the user's choices
    variables.py   options from doit's command line
    session.py     one build during one doit command: its settings, and the `Run` that the tasks share
    graph.py       the tasks, and their dependencies and targets
    status.py      whether a task has to run, and why
    actions.py     what a task does, and what it prints
    clean.py       what `doit clean` does
    note.py        what a task carries between doit's processes
    reporter.py    the default reporter
"""
