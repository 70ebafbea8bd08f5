"""The output folder: Bundles, `codes.csv` and `report.json`."""
