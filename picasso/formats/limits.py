"""The sizes that stored values have, or may reach. Whatever one reader takes, the others take too."""

MAX_NAME_LENGTH = 256
MAX_VOICEPRINT_BYTES = 32_000_000
MAX_WORLD_BYTES = 256_000_000
MAX_CALIBRATION_BYTES = 32_000_000

# Of a key's salt, and of what sealing adds to a value.
SALT_BYTES, NONCE_BYTES, TAG_BYTES = 16, 12, 16
