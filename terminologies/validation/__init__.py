"""Code validation: one Coding, many, or whole files."""
