import pytest
from hypothesis import HealthCheck, settings

import lanewise as lw

pytest.register_assert_rewrite("support")

# The tier holds for all of a test's examples, which is what the fixture check warns of.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture(params=["scalar", "avx2", "avx512", "neon"])
def tier(request):
    if request.param not in lw.available_isas():
        pytest.skip(f"this CPU has no {request.param}")
    before = lw.isa()
    lw.set_isa(request.param)
    yield
    lw.set_isa(before)
