"""Names the GPU and the toolkit that `make gpu-check` will use, or fails with what is missing."""

import sys

try:
    from fastsub.cuda import compiler, driver, gpu
    from fastsub.cuda.runtime import cuda, numba_cuda

    capability = gpu.current_gpu().capability
except (ImportError, RuntimeError) as error:
    sys.exit(str(error))

print(
    f"{cuda.get_current_device().name}, compute capability {capability};",
    f"driver {driver.version()}, toolkit {compiler.version()}, numba-cuda {numba_cuda.__version__}",
)
