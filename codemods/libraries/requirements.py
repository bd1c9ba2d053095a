import ast
import re

from migrate.differences import pins
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import definition

# Requirements files are not code, so `migrate.project.requirements` edits those.
rule = Rule(
    "old-pin",
    "Update requirements that would install the old torch",
    why="""In a requirements file, a conda environment or a `setup.py` that asks for the old torch, each pin becomes a lower
    bound, since the releases of 2018 cannot be installed beside today's torch. The exception is a library that the
    project imports, that the tool does not know and that has no compiled part, such as gym: its pin stays. A pin of the
    old torch anywhere else, as in a Dockerfile, a Pipfile or a file with hashes, gets a note.""",
    before="""
        torch==0.3.1
        numpy==1.14.2
        gym==0.10.5
    """,
    after="""
        torch>=2.11
        numpy>=1.14.2
        gym==0.10.5
    """,
    language="requirements",
)

REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*([=<>~!][\s\w.,*=<>~!]*)?")


@rule.on_call("setup")
def setup(code: Code, call: CallSite) -> Answer:
    listed = call.arg(None, "install_requires")
    listed = listed and definition(code, listed)
    texts = [item for item in getattr(listed, "elts", ()) if isinstance(item, ast.Constant)]
    parsed = {item: found.groups("") for item in texts if (found := REQUIREMENT.fullmatch(str(item.value)))}
    if not any(pins.is_old_torch(*requirement) for requirement in parsed.values()):
        return None
    return [
        fixed(
            item, f"this cannot be installed beside today's torch; it becomes {new}", code.edit.replace(item, repr(new))
        )
        for item, (name, constraint) in parsed.items()
        if (new := pins.updated(name, constraint))
    ]
