import pytest

pytest.register_assert_rewrite("tests.codemods.rules.alone")
