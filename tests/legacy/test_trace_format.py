import ast
import json

import pytest

from migrate import trace
from migrate.errors import UserError
from migrate.release import Release
from migrate.trace import FileTrace, Observation, Position, Site, Trace, Value

AT = Position("Call", 1, 0, 1, 5)


def seen(*shape, dtype="float32", differences=()):
    value = Value("tensor", shape, dtype, frozenset({"mask"}))
    return Observation((("args.0", Value("list", (2,), elements=(value,))),), value, frozenset(differences))


def test_round_trip(tmp_path):
    observations = [seen(), seen(2, None, differences=["volatile"]), Observation((), raised=True)]
    observations += [seen(differences=["fft"])._replace(details=frozenset({("fft", "one"), ("fft", "two")}))]
    trace.write(Trace(Release.V0_4_0, {"a/b.py": FileTrace("ff", {AT: Site(observations)})}), tmp_path / "t")
    read = trace.read(tmp_path / "t")
    assert (read.release, read.files["a/b.py"].sha256) == (Release.V0_4_0, "ff")
    assert read.files["a/b.py"].sites[AT].observations == observations


def test_merging_forgets_only_sizes():
    rare = [seen(0, 4), seen(3), seen(3, 4, dtype="uint8"), seen(3, 4, differences=["mask-shape"])]
    site = Site([*rare, *(seen(size, 4) for size in range(1, 1000))])
    assert site.observations == [*rare, seen(None, 4)]


def test_update_replaces_a_file_that_changed():
    merged = Trace(Release.V0_3_1, {name: FileTrace("old", {AT: Site([seen(1)])}) for name in "ab"})
    merged.update(
        Trace(Release.V0_3_1, {n: FileTrace(h, {AT: Site([seen(2)])}) for n, h in [("a", "old"), ("b", "new")]})
    )
    assert merged.files["a"].sites[AT].observations == [seen(1), seen(2)]
    assert merged.files["b"].sites[AT].observations == [seen(2)]


def test_roles_lead_to_nodes():
    call = ast.parse("x.f(a, k=b[1:n])", mode="eval").body
    roles = ["func.value", "args.0", "keywords.0.value.slice.upper"]
    assert [trace.operand_node(call, role).id for role in roles] == ["x", "a", "n"]
    assert trace.operand_node(call, trace.ASSIGNED) is None


def document(**changes):
    return json.dumps({"format": trace.FORMAT, "version": 1, "release": "0.3.1", "files": {}} | changes)


def with_site(**site):
    return document(files={"a.py": {"sha256": "", "sites": [{"at": AT, "observations": []} | site]}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        ("{", "not JSON"),
        ("[]", "not a trace"),
        (document(version=3), "version 3"),
        (document(release="1.0"), "damaged"),
        (document(files=[]), "damaged"),
        (with_site(at=["Call", "1", 0, 1, 5]), "damaged"),
        (with_site(observations=[{"result": {"kind": "thing"}}]), "damaged"),
        (with_site(observations=[{"differences": "volatile"}]), "damaged"),
        (with_site(observations=[{"details": {"volatile": "text"}}]), "damaged"),
    ],
)
def test_bad_traces(tmp_path, text, message):
    if text is not None:
        (tmp_path / "t").write_text(text)
    with pytest.raises(UserError, match=message):
        trace.read(tmp_path / "t")
