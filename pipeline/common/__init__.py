"""What any program needs: errors, JSON, files, tables and HTTP. It imports nothing of ours."""
