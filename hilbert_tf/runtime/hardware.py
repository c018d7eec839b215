"""The processor: how many cores we may use, and what it does best."""

import math


def available_cores() -> int:
    """Within the share of a container or job, and within any `taskset`."""
    import loky  # a query never needs them
    import proclimits

    cores = int(loky.cpu_count())
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


def multiplies_bfloat16_fast() -> bool:
    """Intel's fast instructions are in AMX. Its AVX-512 ones, unlike AMD's, are slow."""
    from llvmlite import binding

    features, is_amd = binding.get_host_cpu_features(), "znver" in binding.get_host_cpu_name()
    return bool(features.get("amx-bf16") or (is_amd and features.get("avx512bf16")))
