"""Preparing samples, spectra, tones, and the health of sensors."""
