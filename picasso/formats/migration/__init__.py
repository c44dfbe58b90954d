"""Files of earlier formats, read as today's. Each step changes a header's `value` in place."""

from picasso.archive import Migration
from picasso.formats.migration import voiceprints, world_1, world_2, world_3

# By the version that each one reads.
WORLD_MODEL: dict[int, Migration] = {1: world_1.migrate, 2: world_2.migrate, 3: world_3.migrate}
# Version 1 has `sure_phrase`, by which it is built as an `EarlierCalibration`.
CALIBRATION: dict[int, Migration] = {1: lambda calibration, read: None}
VOICEPRINT: dict[int, Migration] = {1: voiceprints.migrate_1, 2: voiceprints.migrate_2}
