from tests.codemods.rules.alone import Alone

rule = Alone("cpp-thc")


def test_rewritten():
    rule.assert_rewrites(
        "THCudaCheck(cudaDeviceSynchronize());",
        """
        #include <c10/cuda/CUDAException.h>
        C10_CUDA_CHECK(cudaDeviceSynchronize());
        """,
    )


def test_left_alone():
    rule.assert_leaves("g(THCOUNT);")
