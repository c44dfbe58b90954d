import math

import pytest

from picasso.decision import Risk
from picasso.errors import SettingError


def test_the_threshold_is_log_r():
    assert Risk().threshold == math.log(10)
    assert Risk(0.2, 3, 6).threshold == pytest.approx(math.log(1 / 8))


@pytest.mark.parametrize(
    "settings",
    [{"impostor_prior": prior} for prior in (0, 1, -0.1, 50, math.nan)]
    + [{name: cost} for name in ("cost_fa", "cost_fr") for cost in (0, -1, math.inf, math.nan)]
    + [{"cost_fa": 1e300, "cost_fr": 1e-300}, {"cost_fa": 1e-300, "cost_fr": 1e300}]
    + [{"cost_fa": -1, "cost_fr": -1}],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(SettingError):
        Risk(**settings)
