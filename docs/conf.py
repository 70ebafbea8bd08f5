project = "Notecoder"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "model_config",
}
default_role = "code"
# Examples hold placeholders, and some links lead to files of the checkout. A test checks links.
suppress_warnings = ["misc.highlighting_failure", "myst.xref_missing"]
