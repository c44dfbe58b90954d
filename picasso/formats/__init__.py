"""Stored world models, calibrations and voiceprints to objects, with every migration."""
