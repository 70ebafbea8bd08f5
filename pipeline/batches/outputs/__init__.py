"""The output folder: Bundles, their records, tables and `report.json`."""
