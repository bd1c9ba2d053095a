from migrate.rewrite import ALWAYS, Rule

# Requirements files are not code, so `migrate.project.pins` finds these.
rule = Rule(
    "old-pin",
    "Note requirements that would install the old torch",
    why="The migrated code needs today's torch and torchvision. The file is not edited: which versions to name is your choice.",
    before="torch==0.3.1",
    releases=ALWAYS,
    language="requirements",
)
