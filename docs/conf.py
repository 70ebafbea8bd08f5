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
# The examples' lexers are not all known to Pygments, and some hold placeholders.
suppress_warnings = ["misc.highlighting_failure"]
