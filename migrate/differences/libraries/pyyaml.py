from typing import Any

from ..entry import Behaviour, Library, ReportedBehaviour

FACTS: dict[str, Any] = {
    "rule": "yaml-load",
    "changed_in": "6.0",
    "link": "https://github.com/yaml/pyyaml/wiki/PyYAML-yaml.load(input)-Deprecation",
}

LIBRARY = Library(
    "PyYAML",
    "yaml",
    "3.13",
    (
        Behaviour(
            name="yaml.load(Loader=)", example="import yaml\nr = repr(yaml.load('a: !!python/tuple [2, 3]'))", **FACTS
        ),
        Behaviour(
            name="yaml.load_all(Loader=)", example="import yaml\nr = list(yaml.load_all('1\\n---\\n2'))", **FACTS
        ),
        ReportedBehaviour(
            name="load built any object",
            example="import argparse, yaml\nr = yaml.load(yaml.dump(argparse.Namespace(rate=2))).rate",
            needs_run=True,
            **FACTS,
        ),
    ),
    compared=("yaml",),
    without_effect={
        "only the layout of the text changes, and it loads as before": ("yaml.*(default_flow_style=)",),
        "the default now stands for each loader that is not the safe one": ("yaml.add_*(Loader=)",),
    },
)
