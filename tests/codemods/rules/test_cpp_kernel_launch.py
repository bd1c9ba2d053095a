from tests.codemods.rules.alone import Alone

rule = Alone("cpp-kernel-launch")


def test_reported():
    rule.assert_reports(
        "kernel<<<1, 256, 0>>>(t.data_ptr<float>());",
        "note",
        "kernels launched without a stream ignore torch's current one",
    )


def test_left_alone():
    rule.assert_leaves(
        "c10::cuda::CUDAGuard guard(t.device());\nkernel<<<1, 256, 0, at::cuda::getCurrentCUDAStream()>>>(t.data_ptr<float>());"
    )
