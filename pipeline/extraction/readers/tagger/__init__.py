"""The default reader: an encoder that tags each mention with its kind, context and person."""
