import pytest

EDITED = [
    ("g(t[0].to<int64_t>(), u.sum().to<long>());", "g(t[0].item<int64_t>(), static_cast<long>(u.sum().item<int64_t>()));"),
    ("g(int(t[n]), (float) t.max(), static_cast<double>(t + u));", "g(t[n].item<int>(), t.max().item<float>(), (t + u).item<double>());"),
    ("g((size_t) t[0], static_cast<long long>(t[0]));", "g((size_t) t[0].item<int64_t>(), static_cast<long long>(t[0].item<int64_t>()));"),
    ("auto e = t[0]; float v = e;", "auto e = t[0]; float v = e.item<float>();"),
    ("if (t[n] > 0) g(); while (t.any()) g();", "if ((t[n] > 0).item<bool>()) g(); while (t.any().item<bool>()) g();"),
    ("for (; n < t[0] && !u[1];) g();", "for (; (n < t[0]).item<bool>() && !u[1].item<bool>();) g();"),
]  # fmt: skip
LEFT = [
    "if (t.requires_grad() || t.size(0) > n || at::hasCUDA() || t.allclose(u)) g();",
    "at::Tensor* r = &t; if (r && r != nullptr) g((int64_t) r, (void*) &t);",
    "auto k = t.nbytes(); g(int(k), int(t.numel()), t[0].item().to<int>());",
    "if (t[0].item<int>() > 0) g(t.to(u), float(t.data_ptr<float>()[0]));",
]


@pytest.mark.parametrize(("before", "after"), EDITED)
def test_edited(in_function, before, after):
    assert in_function(before) == (after, [])


@pytest.mark.parametrize("code", LEFT)
def test_left_alone(in_function, code):
    assert in_function(code)[0] == code
