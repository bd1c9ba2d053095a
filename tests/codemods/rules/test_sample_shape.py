from tests.codemods.rules.alone import Alone
from tests.codemods.traced import trace_snippets

rule = Alone("sample-shape")


def test_a_run_records_it_and_leaves_it_to_the_rules_for_scalars(tmp_path):
    sample = "r = torch.distributions.Categorical(torch.ones({}) / 4).sample().tolist()"
    one, batch = trace_snippets([sample.format("4"), sample.format("2, 4")], "0.3", tmp_path)
    assert "sample-shape" in one.differences - batch.differences
    assert "sample-shape" not in {finding.rule for finding in one.migrated().findings}


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); torch.distributions.Categorical(m).sample()")
