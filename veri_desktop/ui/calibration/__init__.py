"""The calibration screen: a judge against people, and people against each other."""
