"""Every stored format, with its reader and its migrations: models, voiceprints, the store and exports."""
