"""A client's own threshold, set at enrolment as in Richiardi, Prodanov and Drygajlo (ICASSP 2005)."""

import numpy as np
from numpy.typing import ArrayLike

from picasso.errors import SettingError

# Equal scores would give a Gaussian of no width.
VARIANCE_FLOOR = 1e-6


def crossing_threshold(client: ArrayLike, impostors: ArrayLike, *, borrowed: int = 2) -> float:
    """The score at which a Gaussian of the client's scores rises above a Gaussian of the impostors'.

    `client` holds the enrolment takes' scores on the model that they trained. Those are too good, so the
    `borrowed` highest impostor scores join them. A client who does no better than the impostors on average
    gets the highest impostor score as the threshold.
    """
    client, impostors = np.asarray(client, dtype=np.float64), np.asarray(impostors, dtype=np.float64)
    client, impostors = client[np.isfinite(client)], np.sort(impostors[np.isfinite(impostors)])
    if len(client) < 1 or len(impostors) < 2:
        raise SettingError("a crossing point needs 1 client score and 2 impostor scores; give more takes")
    client = np.concatenate([client, impostors[::-1][:borrowed]])
    gap = client.mean() - impostors.mean()
    if gap <= 0:
        return float(impostors[-1])
    own, other = max(client.var(), VARIANCE_FLOOR), max(impostors.var(), VARIANCE_FLOOR)
    # Twice the log ratio is a·x² + 2b·x − c, x from the impostors' mean. This form of the root allows a = 0.
    a, b, c = 1 / other - 1 / own, gap / own, gap**2 / own + np.log(own / other)
    return float(impostors.mean() + c / (b + np.sqrt(max(b**2 + a * c, 0.0))))
