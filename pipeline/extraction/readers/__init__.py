"""What finds the mentions of a document, each with its context."""
